import time

from django.http import HttpRequest, HttpResponseBase

from audit.middleware import Handler

GRAIN_S = 15


def note_activity(get_response: Handler) -> Handler:
    """A session expires a fixed time after it was last saved, so save it for what a person does, and not for polls."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        is_poll = request.method == "GET" and "HX-Request" in request.headers
        now = int(time.time())
        if request.user.is_authenticated and not is_poll and now - request.session.get("active_at", 0) >= GRAIN_S:
            request.session["active_at"] = now
        return get_response(request)

    return middleware
