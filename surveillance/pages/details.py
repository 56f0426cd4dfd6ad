from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from audit import trail
from surveillance.pages.forms import choosable
from surveillance.pages.layout import Link, permitted

HISTORY_PAGE_SIZE = 10
MOST_RELATED = 4


@dataclass(frozen=True)
class Relation:
    """Leads from the page of each record of `model` to the records that `find` gives for it."""

    model: type[Model]
    find: Callable[[Any], QuerySet[Any]]
    label: Callable[[Any], str] = str


relations: list[Relation] = []


def related_to(request: HttpRequest, record: Model) -> list[Link]:
    links = (
        Link(relation.label(other), other.get_absolute_url())
        for relation in relations
        if isinstance(record, relation.model)
        for other in choosable(relation.find(record), request.user)[:MOST_RELATED]
    )
    return permitted(request, links)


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
        "related": related_to(request, record),
        "history": entries.get_page(request.GET.get("page")),
    }
    return render(request, template, standard | context)
