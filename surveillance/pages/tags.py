"""Template tags and filters that every template has without loading them."""

import re
from typing import Any

from django import template
from django.http import HttpRequest
from django.utils.safestring import SafeString

from surveillance.access.rules import may_open
from surveillance.pages.layout import menu_for
from surveillance.pages.values import moment, show

KEPT_TIME = re.compile(r"([\d-]{10})T([\d:]{8})(?:\.\d+)?\+00:00")

register = template.Library()
register.filter(moment)
register.filter(show)
register.filter(may_open)


@register.inclusion_tag("pages/menu.html")
def menu(request: HttpRequest) -> dict[str, Any]:
    return menu_for(request)


@register.filter
def as_kept(value: object) -> SafeString:
    """A value from the trail, which keeps times as ISO text in UTC."""
    if isinstance(value, str) and (time := KEPT_TIME.fullmatch(value)):
        return show(f"{time[1]} {time[2]} UTC")
    return show(value)


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")
