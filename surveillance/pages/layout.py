"""What applications add, when they are ready, to the navigation and the first page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from django.http import HttpRequest
from django.urls import reverse

from surveillance.access.rules import may_open

SECTIONS = ("", "Surveillance", "Validation", "Intake", "Registry", "Administration")
DAILY = "Surveillance"
MOST_UNFOLDED = 12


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


@dataclass(frozen=True)
class Need:
    """Something that waits for a person."""

    tone: Literal["bad", "warning"]
    text: str
    url: str


@dataclass(frozen=True)
class Duty:
    """Finds an application's answers to "does anything need me?", for those who may open `url_name`."""

    order: int
    url_name: str
    needs: Callable[[HttpRequest], Iterable[Need]]


menu: list[MenuItem] = [MenuItem("", 0, "Overview", "overview")]
steps: list[Step] = []
panels: list[Panel] = []
duties: list[Duty] = []


def counted(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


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
    if current == "/" != request.path:
        current = None
    # All of an administrator's links are taller than a laptop's screen, so sections that are not in use are folded.
    short = sum(map(len, sections.values())) <= MOST_UNFOLDED
    shown = [
        (name, links, short or name == DAILY or any(link.url == current for link in links))
        for name, links in sections.items()
        if links
    ]
    return {"sections": shown, "current": current}
