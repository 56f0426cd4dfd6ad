"""The Celery application. Analyses have a queue of their own, so that a backlog never delays a mail."""

import os
import sqlite3
import threading
import time
from contextlib import closing

from celery import Celery
from celery.signals import setup_logging, worker_init
from django.conf import settings
from django.core.cache import cache
from django.core.management import call_command

from cadewatch.home import SETTINGS_MODULE

EMBEDDED_BROKER = "sqla+sqlite:///"
HEARTBEAT = "heartbeat"

os.environ.setdefault("DJANGO_SETTINGS_MODULE", SETTINGS_MODULE)
app = Celery("cadewatch")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


@setup_logging.connect
def leave_logging_to_django(**kwargs: object) -> None:
    """Celery sets up logging of its own unless something receives this."""


@worker_init.connect
def start_watchdog(**kwargs: object) -> None:
    from cadewatch.watchdog import end_when_stalled

    if not settings.CELERY_BROKER_URL.startswith(EMBEDDED_BROKER):
        threading.Thread(target=end_when_stalled, args=[app], daemon=True).start()


@app.task
def heartbeat() -> None:
    """Shows in the metrics that the scheduler, the broker and a worker all work."""
    cache.set(HEARTBEAT, time.time(), None)


@app.task
def tidy_up() -> None:
    """Drop expired sessions, and the consumed messages that the embedded broker would keep for ever."""
    call_command("clearsessions")
    if settings.CELERY_BROKER_URL.startswith(EMBEDDED_BROKER):
        path = settings.CELERY_BROKER_URL.removeprefix(EMBEDDED_BROKER)
        with closing(sqlite3.connect(path, timeout=60)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")
