"""What waits for a person, on their first page and on the review pages."""

from typing import Any

from django.http import HttpRequest

from surveillance.access.rules import signed_in
from surveillance.access.scopes import visible
from surveillance.review.answering import assignments_of
from surveillance.review.models import Outcome, Sighting
from surveillance.review.sheets import sheet_of


def open_sightings(request: HttpRequest) -> dict[str, Any]:
    return {"open_sightings": visible(Sighting, request.user).filter(outcome=Outcome.OPEN).count()}


def own_assignments(request: HttpRequest) -> dict[str, Any]:
    sheets = ((one, sheet_of(one)) for one in assignments_of(signed_in(request)))
    return {"assignments": [(one, sum(bool(line.answer) for line in sheet), len(sheet)) for one, sheet in sheets]}
