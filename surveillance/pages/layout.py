"""What applications add, when they are ready, to the navigation and the first page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from surveillance.access.rules import may_open

SECTIONS = ("", "Surveillance", "Validation", "Intake", "Registry", "Administration")


@dataclass(frozen=True)
class Link:
    label: str
    url: str


@dataclass(frozen=True)
class MenuItem:
    section: str
    order: int
    label: str
    url_name: str


@dataclass(frozen=True)
class Step:
    """A step of the set-up checklist."""

    order: int
    title: str
    text: str
    url_name: str
    done: Callable[[], bool]


@dataclass(frozen=True)
class Panel:
    """A part of the first page, shown to those who may open `url_name`."""

    order: int
    template: str
    url_name: str
    context: Callable[[HttpRequest], dict[str, Any]]


menu: list[MenuItem] = [MenuItem("", 0, "Overview", "overview")]
steps: list[Step] = []
panels: list[Panel] = []


def permitted(request: HttpRequest, links: Iterable[Link]) -> list[Link]:
    return [link for link in links if may_open(request.user, link.url)]


def menu_for(request: HttpRequest) -> dict[str, Any]:
    sections = {
        section: permitted(
            request,
            (Link(i.label, reverse(i.url_name)) for i in sorted(menu, key=lambda i: i.order) if i.section == section),
        )
        for section in SECTIONS
    }
    above = [link.url for links in sections.values() for link in links if request.path.startswith(link.url)]
    current = max(above, key=len, default=None)
    return {"sections": sections.items(), "current": None if current == "/" != request.path else current}
