from datetime import UTC, date, datetime, time

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django_filters import CharFilter, ChoiceFilter, DateFilter

from audit.hashing import HASHED_FIELDS
from surveillance.access.rules import OVERSEERS, Rule
from surveillance.access.scopes import visible
from surveillance.history.models import TrailEntry
from surveillance.pages.exports import export_table
from surveillance.pages.filters import Filters, search
from surveillance.pages.layout import Link
from surveillance.pages.lists import list_page
from surveillance.tables.reading import MAX_ROWS

READING_THE_TRAIL = Rule(OVERSEERS)


class TrailFilters(Filters):
    search = search("actor", "action", "subject", "reason", "before", "after")
    since = DateFilter("at", method="from_day", label="From (UTC)", widget=forms.DateInput({"type": "date"}))
    until = DateFilter("at", method="to_day", label="To (UTC)", widget=forms.DateInput({"type": "date"}))
    channel = ChoiceFilter(label="Through", choices=[(c, c) for c in ("page", "admin", "api", "command", "worker")])
    action = CharFilter(widget=forms.HiddenInput)
    subject_type = CharFilter(widget=forms.HiddenInput)
    subject_id = CharFilter(widget=forms.HiddenInput)

    # Comparing times, and not their dates, lets the database use its index.
    def from_day(self, rows: QuerySet[TrailEntry], name: str, day: date) -> QuerySet[TrailEntry]:
        return rows.filter(at__gte=datetime.combine(day, time.min, UTC))

    def to_day(self, rows: QuerySet[TrailEntry], name: str, day: date) -> QuerySet[TrailEntry]:
        return rows.filter(at__lte=datetime.combine(day, time.max, UTC))


def export_entries(entries: QuerySet[TrailEntry], suffix: str) -> FileResponse:
    if entries.count() > MAX_ROWS:
        raise ValidationError(f"An export holds at most {MAX_ROWS:,} entries. Choose a shorter period.")
    header = [*HASHED_FIELDS, "hash"]
    rows = entries.order_by("sequence").values_list(*header)
    return export_table(
        "audit-trail", suffix, header, ([at.isoformat(timespec="microseconds"), *rest] for at, *rest in rows)
    )


@READING_THE_TRAIL
def entries(request: HttpRequest) -> HttpResponse:
    query = request.GET.urlencode()
    return list_page(
        request,
        "Audit trail",
        TrailEntry.objects.all(),
        [],
        filters=TrailFilters,
        actions=[Link(f"Export {s}", f"{reverse('history:export', args=[s])}?{query}") for s in ("csv", "xlsx")],
        intro="Each entry is chained to the one before it. “cadewatch audit verify” proves that none has been altered.",
        template="history/trail.html",
    )


@READING_THE_TRAIL
def export(request: HttpRequest, suffix: str) -> HttpResponseBase:
    chosen = TrailFilters(request.GET, visible(TrailEntry, request.user), request=request)
    try:
        if chosen.is_valid():
            return export_entries(chosen.qs, suffix)
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect(f"{reverse('history:trail')}?{request.GET.urlencode()}")
