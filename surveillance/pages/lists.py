from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_filters import FilterSet

from surveillance.access.scopes import visible
from surveillance.pages.layout import Link, permitted
from surveillance.pages.paging import Pages

PAGE_SIZE = 50


@dataclass(frozen=True)
class Column:
    heading: str
    value: str | Callable[[Any], object]
    """A dotted attribute name, or a function of the row. `values.show` says what it may give."""
    numeric: bool = False

    def of(self, row: object) -> object:
        value = attrgetter(self.value)(row) if isinstance(self.value, str) else self.value(row)
        return value() if callable(value) else value


def itself(row: object) -> object:
    """A column that links to the row's own page."""
    return row


@dataclass(frozen=True)
class Table:
    """What pages/table.html draws."""

    columns: Sequence[Column]
    records: Iterable[Any]
    empty: str = "Nothing yet."

    def rows(self) -> list[list[tuple[Column, object]]]:
        return [[(column, column.of(record)) for column in self.columns] for record in self.records]


def list_page(
    request: HttpRequest,
    title: str,
    rows: QuerySet[Any],
    columns: Sequence[Column],
    *,
    filters: type[FilterSet] | None = None,
    actions: Iterable[Link] = (),
    empty: str = "Nothing yet.",
    template: str = "pages/list.html",
    **context: Any,
) -> HttpResponse:
    """A page of the rows that the user may see."""
    rows = visible(rows, request.user)
    if filters:
        chosen = filters(request.GET, rows, request=request)
        rows, context["filters"] = chosen.qs if chosen.is_valid() else rows.none(), chosen.form
        if chosen.form.has_changed():
            empty = "Nothing matches these filters."
    page = Pages(rows, PAGE_SIZE).get_page(request.GET.get("page"))
    context |= {"title": title, "actions": permitted(request, actions), "page": page}
    return render(request, template, {"table": Table(columns, page, empty), **context})
