from django.apps import AppConfig


class MonitoringConfig(AppConfig):
    name = "surveillance.monitoring"
