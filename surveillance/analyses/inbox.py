"""The procedures that cannot count until a person acts, and fixing many at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.urls import reverse

from audit import trail
from audit.context import because
from surveillance.access.scopes import visible
from surveillance.analyses import running
from surveillance.intake import corrections, store
from surveillance.intake.models import Exclusion, PartsDecision, Procedure, Source
from surveillance.intake.standing import REMEDIES
from surveillance.pages.layout import Need, counted

MOST_AT_ONCE = 1000
MOST_NAMED = 3


@dataclass(frozen=True)
class Pile:
    standing: str
    label: str
    remedy: str
    procedures: int


def waiting(procedures: QuerySet[Procedure]) -> QuerySet[Procedure]:
    return procedures.filter(exclusion__in=REMEDIES)


def piles(procedures: QuerySet[Procedure]) -> list[Pile]:
    counts = dict(waiting(procedures).order_by().values_list("exclusion").annotate(Count("pk")))
    return [
        Pile(str(why), str(Exclusion(why).label), remedy, counts[why])
        for why, remedy in REMEDIES.items()
        if why in counts
    ]


def fix(
    procedures: Sequence[Procedure], reason: str, *, parts: str = "", analyze_again: bool = False, **values: Any
) -> None:
    """All of it for all of them, or nothing. `values` are those of `corrections.correct`."""
    with trail.transaction(), because(reason):
        if parts:
            corrections.decide_parts(procedures, PartsDecision(parts), reason)
        if analyze_again:
            running.analyze_again(procedures)
        if values or not (parts or analyze_again):
            corrections.correct(procedures, reason, **values)


def overview(request: HttpRequest) -> dict[str, Any]:
    procedures = visible(Procedure, request.user)
    counts = dict(procedures.order_by().values_list("exclusion").annotate(Count("pk")))
    return {
        "any": bool(counts),
        "counting": counts.get("", 0),
        "pending": counts.get(Exclusion.PENDING, 0),
        "waiting": sum(counts.get(why, 0) for why in REMEDIES),
    }


def needs(request: HttpRequest) -> Iterator[Need]:
    if store.room_bytes() <= 0:
        yield Need("bad", "Intake is paused: the disk is nearly full.", reverse("intake:storage"))
    troubled = visible(Source, request.user).filter(retired=False).exclude(trouble="")
    if (number := troubled.count()) > MOST_NAMED:
        yield Need("warning", f"{number:,} sources need attention.", reverse("intake:sources"))
    else:
        for source in troubled:
            text = f"The source {source} needs attention: {source.get_trouble_display().lower()}."
            yield Need("warning", text, source.get_absolute_url())
    if number := waiting(visible(Procedure, request.user)).count():
        text = f"{counted(number, 'procedure waits', 'procedures wait')} in the inbox, and cannot count yet."
        yield Need("warning", text, reverse("analyses:inbox"))
