"""The Celery application. Analyses have a queue of their own, so that a backlog never delays a mail."""

import os
import sqlite3
from contextlib import closing

from celery import Celery
from django.conf import settings
from django.core.management import call_command

from cadewatch.home import SETTINGS_MODULE

EMBEDDED_BROKER = "sqla+sqlite:///"

os.environ.setdefault("DJANGO_SETTINGS_MODULE", SETTINGS_MODULE)
app = Celery("cadewatch")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


@app.task
def tidy_up() -> None:
    """Drop expired sessions, and the consumed messages that the embedded broker would keep for ever."""
    call_command("clearsessions")
    if settings.CELERY_BROKER_URL.startswith(EMBEDDED_BROKER):
        path = settings.CELERY_BROKER_URL.removeprefix(EMBEDDED_BROKER)
        with closing(sqlite3.connect(path, timeout=60)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")
