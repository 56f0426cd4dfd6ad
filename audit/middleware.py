from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

from audit.context import Actor, acting

Handler = Callable[[HttpRequest], HttpResponseBase]


def name_the_actor(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        area = request.path_info.split("/")[1]
        channel = area if area in ("api", "admin") else "page"
        with acting(lambda: Actor.of(request.user if request.user.is_authenticated else "not signed in", channel)):
            return get_response(request)

    return middleware
