from django.apps import AppConfig


class QualityConfig(AppConfig):
    name = "surveillance.quality"
