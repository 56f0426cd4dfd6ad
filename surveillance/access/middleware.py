from collections.abc import Callable
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from surveillance.access.permissions import FollowsRule
from surveillance.access.rules import rule_of


class AccessMiddleware(MiddlewareMixin):
    """Refuses every request that its view's rule does not grant, and so every view without a rule."""

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *args: Any) -> HttpResponse | None:
        rule = rule_of(view)
        if rule is None:
            raise PermissionDenied
        if FollowsRule in getattr(getattr(view, "cls", None), "permission_classes", ()):
            return None  # The API applies the same rule once it has read the token.
        if rule.permits(request.user, request.method):
            return None
        if request.user.is_authenticated:
            raise PermissionDenied
        if "HX-Request" in request.headers:
            return HttpResponseClientRedirect(reverse("account_login"))
        return redirect_to_login(request.get_full_path())
