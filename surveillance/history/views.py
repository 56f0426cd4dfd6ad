from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django_filters import CharFilter, ChoiceFilter

from audit.hashing import HASHED_FIELDS
from surveillance.access.rules import OVERSEERS, Rule
from surveillance.access.scopes import visible
from surveillance.history.models import TrailEntry
from surveillance.pages.exports import export_table
from surveillance.pages.filters import Filters, from_day, search, to_day
from surveillance.pages.layout import Link
from surveillance.pages.lists import list_page
from surveillance.tables.reading import MAX_ROWS

READING_THE_TRAIL = Rule(OVERSEERS)
SEARCHED_AT_ONCE = 10_000


class TrailFilters(Filters):
    search = search("actor", "action", "subject", "reason", "before", "after")
    since = from_day("at")
    until = to_day("at")
    channel = ChoiceFilter(label="Through", choices=[(c, c) for c in ("page", "admin", "api", "command", "worker")])
    action = CharFilter(widget=forms.HiddenInput)
    subject_type = CharFilter(widget=forms.HiddenInput)
    subject_id = CharFilter(widget=forms.HiddenInput)


class Stretch(forms.Form):
    up_to = forms.IntegerField(min_value=1, max_value=10**18)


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
    query, rows, stretch = request.GET.urlencode(), TrailEntry.objects.all(), dict[str, Any]()
    if request.GET.get("search", "").strip():
        rows, stretch = _one_stretch(request)
    return list_page(
        request,
        "Audit trail",
        rows,
        [],
        filters=TrailFilters,
        actions=[
            Link(f"Export {s}", f"{reverse('history:export', args=[s.lower()])}?{query}") for s in ("CSV", "xlsx")
        ],
        intro="Each entry is chained to the one before it. “cadewatch audit verify” proves that none has been altered.",
        template="history/trail.html",
        **stretch,
    )


def _one_stretch(request: HttpRequest) -> tuple[QuerySet[TrailEntry], dict[str, Any]]:
    """No index finds part of a word, so a long trail is searched a stretch at a time, and each asks for the next."""
    others, asked, rows = request.GET.copy(), Stretch(request.GET), TrailEntry.objects.all()
    del others["search"]
    if continues := asked.is_valid():
        rows = rows.filter(sequence__lte=asked.cleaned_data["up_to"])
    unsearched = TrailFilters(others, visible(rows, request.user), request=request).qs
    beyond = next(iter(unsearched.values("sequence", "at")[SEARCHED_AT_ONCE : SEARCHED_AT_ONCE + 1]), None)
    if beyond:
        rows = rows.filter(sequence__gt=beyond["sequence"])
    return rows, {"beyond": beyond, "in_stretches": continues or bool(beyond)}


@READING_THE_TRAIL
def export(request: HttpRequest, suffix: str) -> HttpResponseBase:
    chosen = TrailFilters(request.GET, visible(TrailEntry, request.user), request=request)
    try:
        if chosen.is_valid():
            return export_entries(chosen.qs, suffix)
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect(f"{reverse('history:trail')}?{request.GET.urlencode()}")
