from collections.abc import Iterable, Mapping
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from audit import trail
from surveillance.pages.layout import Link, permitted

HISTORY_PAGE_SIZE = 10


def detail_page(
    request: HttpRequest,
    record: Model,
    facts: Mapping[str, object],
    *,
    actions: Iterable[Link] = (),
    history_of: Iterable[Model] = (),
    template: str = "pages/detail.html",
    **context: Any,
) -> HttpResponse:
    """One record's facts and its history, which also takes in that of the records in `history_of`."""
    entries = Paginator(trail.history(record, *history_of), HISTORY_PAGE_SIZE)
    standard = {
        "title": str(record),
        "kind": record._meta.verbose_name,
        "record": record,
        "facts": facts.items(),
        "actions": permitted(request, actions),
        "history": entries.get_page(request.GET.get("page")),
    }
    return render(request, template, standard | context)
