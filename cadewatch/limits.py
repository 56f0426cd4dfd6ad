"""Refuses requests that are too large or too many, before their bodies are read."""

import math
import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from rest_framework.throttling import BaseThrottle

MOST_BODY_MB = 32
WINDOW_S = 60
LINGER_S = 10


class LimitsMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        """Each process counts for itself: a shared count would cost every page a write."""
        who = request.user.pk or BaseThrottle().get_ident(request)  # type: ignore[arg-type]
        window, elapsed_s = divmod(time.time(), WINDOW_S)
        counts, key = caches["requests"], f"{window:.0f}:{who!s:.50}".replace(" ", "")
        counts.add(key, 0, 2 * WINDOW_S)
        if counts.incr(key) <= settings.REQUESTS_PER_MINUTE:
            return None
        wait_s = math.ceil(WINDOW_S - elapsed_s)
        cause = f"The limit is {settings.REQUESTS_PER_MINUTE:,} requests a minute. Try again in {wait_s} s."
        response = _refuse(request, 429, "Too many requests", cause)
        response["Retry-After"] = wait_s
        return response

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *args: Any) -> HttpResponse | None:
        size = request.META.get("CONTENT_LENGTH", "")
        most, limit = MOST_BODY_MB * 10**6, f"{MOST_BODY_MB} MB"
        if getattr(getattr(view, "cls", view), "large_uploads", False):
            most, limit = settings.MAX_UPLOAD_GB * 10**9, f"{settings.MAX_UPLOAD_GB:g} GB"
        if str(size).isdecimal() and int(size) > most:
            return _refuse(request, 413, "Too large", f"What was sent is over the limit of {limit}. Nothing was saved.")
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code >= 400:
            response._resource_closers.append(lambda: _discard_body(request))  # type: ignore[attr-defined]
        return response


def _discard_body(request: HttpRequest) -> None:
    """Runs after the answer has gone. A sender that is cut off mid-body shows a broken connection, not our answer."""
    deadline = time.monotonic() + LINGER_S
    while time.monotonic() < deadline and request.read(1 << 16):
        pass


def _refuse(request: HttpRequest, status: int, title: str, cause: str) -> HttpResponse:
    if request.path_info.startswith("/api/"):
        return JsonResponse({"detail": cause}, status=status)
    return render(request, "limit.html", {"title": title, "cause": cause}, status=status)
