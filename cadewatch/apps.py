from importlib import import_module

from django.apps import AppConfig


class CadewatchConfig(AppConfig):
    name = "cadewatch"

    def ready(self) -> None:
        # Not in the package's __init__, where commands that need no database would pay for it.
        import_module("cadewatch.celery")
