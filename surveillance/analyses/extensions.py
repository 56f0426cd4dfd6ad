"""What applications add, when they are ready, to the procedure page."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest

from surveillance.intake.models import Procedure
from surveillance.pages.layout import Link


@dataclass(frozen=True)
class Panel:
    """A part of the page, beneath the events. It is left out where `context` gives None."""

    order: int
    template: str
    context: Callable[[HttpRequest, Procedure], dict[str, Any] | None]


@dataclass(frozen=True)
class Band:
    """A row of the timeline."""

    style: str
    name: str
    stretches: Sequence[tuple[float, float]]
    """The start and end of each, in seconds from the procedure's start."""


panels: list[Panel] = []
actions: list[Callable[[Procedure], Iterable[Link]]] = []
bands: list[Callable[[Procedure], Iterable[Band]]] = []
