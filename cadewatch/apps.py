from importlib import import_module

from django.apps import AppConfig
from django.conf import settings
from django.core.mail.utils import DNS_NAME
from django.db.backends.sqlite3 import base as sqlite


class CadewatchConfig(AppConfig):
    name = "cadewatch"

    def ready(self) -> None:
        # Not in the package's __init__, where commands that need no database would pay for it.
        import_module("cadewatch.celery")
        # Django would look this machine's name up in DNS, for each mail's greeting and Message-ID.
        vars(DNS_NAME)["_fqdn"] = settings.ALLOWED_HOSTS[0]
        # Django 5.2 would prefetch a foreign key as a chain of ORs, and SQLite refuses one of 1,000.
        setattr(sqlite.DatabaseWrapper.features_class, "supports_tuple_lookups", True)  # noqa: B010
