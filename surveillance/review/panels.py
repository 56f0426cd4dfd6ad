"""What waits for a person, on their first page and on the review pages."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from surveillance.access.rules import signed_in
from surveillance.access.scopes import visible
from surveillance.pages.layout import Need, counted
from surveillance.review.answering import assignments_of
from surveillance.review.models import Outcome, Sighting
from surveillance.review.sheets import sheet_of


def open_sightings(request: HttpRequest) -> Iterator[Need]:
    if number := visible(Sighting, request.user).filter(outcome=Outcome.OPEN).count():
        waits = counted(number, "lesion report waits", "lesion reports wait")
        text = f"{waits} for an officer: a reviewer saw a real lesion in a procedure recorded as polyp-free."
        yield Need("bad", text, reverse("review:sightings"))


def due_reviews(request: HttpRequest) -> Iterator[Need]:
    for one in assignments_of(signed_in(request)):
        if one.is_due:
            yield Need("warning", f"{one.sample} waits for your answers.", reverse("review:screen", args=[one.pk]))


def own_assignments(request: HttpRequest) -> dict[str, Any]:
    sheets = ((one, sheet_of(one)) for one in assignments_of(signed_in(request)))
    return {"assignments": [(one, sum(bool(line.answer) for line in sheet), len(sheet)) for one, sheet in sheets]}
