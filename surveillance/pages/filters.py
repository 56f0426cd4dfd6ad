from datetime import UTC, date, datetime, time
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Q, QuerySet
from django.forms import DateInput, Form, SearchInput
from django_filters import CharFilter, DateFilter
from django_filters.rest_framework import FilterSet
from django_filters.widgets import BooleanWidget

from surveillance.pages.forms import limit_choices


class Filters(FilterSet):  # type: ignore[misc]
    """Filters for a page or the API, offering only the records that the user may see."""

    @property
    def form(self) -> Form:
        first_use = not hasattr(self, "_form")
        form: Form = super().form
        if first_use and self.request is not None:
            limit_choices(form, self.request.user)
            for field in form.fields.values():
                if isinstance(field.widget, BooleanWidget):
                    field.widget.choices = [("", "All"), ("true", "Yes"), ("false", "No")]
        return form


def search(*lookups: str) -> CharFilter:
    """A filter for rows in which each word is in one of these fields."""

    def narrow(rows: QuerySet[Any], name: str, text: str) -> QuerySet[Any]:
        for word in text.split()[:20]:
            rows = rows.filter(reduce(or_, (Q(**{f"{lookup}__icontains": word}) for lookup in lookups)))
        return rows

    return CharFilter(label="Search", method=narrow, widget=SearchInput, max_length=200)


def from_day(field: str) -> DateFilter:
    return _day(f"{field}__gte", time.min, "From (UTC)")


def to_day(field: str) -> DateFilter:
    return _day(f"{field}__lte", time.max, "To (UTC)")


def _day(lookup: str, at: time, label: str) -> DateFilter:
    """Comparing times, and not their dates, lets the database use its index."""

    def narrow(rows: QuerySet[Any], name: str, day: date) -> QuerySet[Any]:
        return rows.filter(**{lookup: datetime.combine(day, at, UTC)})

    return DateFilter(label=label, method=narrow, widget=DateInput({"type": "date"}))
