"""Answers /healthz and /readyz. As middleware, because a probe comes by any host name, without TLS or a session."""

import logging
from collections.abc import Callable

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponseBase, JsonResponse

from audit.middleware import Handler
from cadewatch.celery import app

log = logging.getLogger(__name__)


def _database() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")


def _broker() -> None:
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)


def _storage() -> None:
    if not (settings.KEYS_DIR / "secret.key").exists():
        raise FileNotFoundError


CHECKS = {"database": _database, "broker": _broker, "storage": _storage}


def _passes(check: Callable[[], None]) -> bool:
    try:
        check()
    except Exception:  # Each driver has errors of its own, and all mean the same here.
        log.exception("not ready")
        return False
    return True


def answer_probes(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        match request.path_info.rstrip("/"):
            case "/healthz":
                return JsonResponse({"alive": True})
            case "/readyz":
                passed = {name: _passes(check) for name, check in CHECKS.items()}
                ready = all(passed.values())
                return JsonResponse({"ready": ready, **passed}, status=200 if ready else 503)
        return get_response(request)

    return middleware
