"""Logs with no patient data: no address as it was typed, and no error's own words, since both can quote a path."""

import json
import logging
import time
import traceback
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from celery import current_task
from django.db import OperationalError
from django.http import HttpRequest, HttpResponseBase

if TYPE_CHECKING:
    from audit.middleware import Handler

requests = logging.getLogger("cadewatch.requests")


def log_requests(get_response: "Handler") -> "Handler":
    def middleware(request: HttpRequest) -> HttpResponseBase:
        began = time.monotonic()
        response = get_response(request)
        facts = {"status": response.status_code, "duration_ms": round((time.monotonic() - began) * 1000)}
        requests.info("request", extra={"request": request, "facts": facts})
        return response

    return middleware


def describe(record: logging.LogRecord) -> dict[str, Any]:
    error, request = record.exc_info and record.exc_info[1], getattr(record, "request", None)
    fields: dict[str, Any] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        # Django and Celery put the address and the error's words into their own messages.
        "message": _cause(error) if error else "request" if request else record.getMessage(),
        "process": record.process,
        **getattr(record, "facts", {}),
    }
    if isinstance(request, HttpRequest):
        fields |= {"method": request.method, "route": request.resolver_match and request.resolver_match.route}
    if current_task:
        fields["task"] = current_task.name
    if error:
        frames = traceback.extract_tb(error.__traceback__)
        fields["stack"] = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    return fields


def _cause(error: BaseException) -> str:
    """What the system or the database says of its own state names no patient."""
    words = error.strerror if isinstance(error, OSError) else str(error) if isinstance(error, OperationalError) else ""
    return type(error).__name__ + (f": {words}" if words else "")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(describe(record))


class TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = describe(record)
        stack = fields.pop("stack", [])
        line = "{} {} {}: {}".format(*(fields.pop(name) for name in ("time", "level", "logger", "message")))
        line += "".join(f" {name}={value}" for name, value in fields.items())
        return "\n  ".join([line, "Traceback:", *stack]) if stack else line
