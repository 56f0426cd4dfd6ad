"""Template tags and filters that every template has without loading them."""

from typing import Any

from django import template
from django.http import HttpRequest

from surveillance.access.rules import may_open
from surveillance.pages.changes import changes
from surveillance.pages.layout import menu_for
from surveillance.pages.values import moment, show

register = template.Library()
register.filter(changes)
register.filter(moment)
register.filter(show)
register.filter(may_open)


@register.inclusion_tag("pages/menu.html")
def menu(request: HttpRequest) -> dict[str, Any]:
    return menu_for(request)
