from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from inference.measurement import FPS
from surveillance.access.rules import OFFICERS, OVERSEERS, Rule, only
from surveillance.access.scopes import get_visible
from surveillance.pages.details import detail_page
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, itself, list_page
from surveillance.pages.values import Badge
from surveillance.review import media, sightings
from surveillance.review.forms import DecisionForm
from surveillance.review.models import Outcome, Sighting


def outcome_badge(record: Sighting) -> Badge:
    return Badge(record.get_outcome_display(), "bad" if record.outcome == Outcome.OPEN else "neutral")


@Rule(OVERSEERS)
def reports(request: HttpRequest) -> HttpResponse:
    columns = [
        Column("Report", itself),
        Column("Procedure", "procedure"),
        Column("Site", "procedure.room.site"),
        Column("Reviewer", "reported_by.name"),
        Column("Reported", "reported_at"),
        Column("Outcome", outcome_badge),
    ]
    return list_page(
        request,
        "Lesion reports",
        Sighting.objects.select_related("procedure__room__site", "reported_by"),
        columns,
        empty="No reviewer has seen a real lesion.",
        intro="Real lesions that reviewers saw in procedures recorded as polyp-free.",
    )


@Rule(OVERSEERS)
def report(request: HttpRequest, pk: int) -> HttpResponse:
    record = get_visible(Sighting, request.user, pk=pk)
    facts = {
        "Procedure": record.procedure,
        "Started": record.procedure.local_start,
        "Room": record.procedure.room,
        "Reported by": record.reported_by.name,
        "Reported": record.reported_at,
        "Reason": record.reason,
    }
    is_open = record.outcome == Outcome.OPEN
    return detail_page(
        request,
        record,
        facts,
        actions=[Link("Decide", reverse("review:decide", args=[pk]))] if is_open else [],
        template="review/sighting.html",
        badge=outcome_badge(record),
        events=[(one.pk, one.frame / FPS - record.procedure.start_s) for one in sightings.events_of(record)],
    )


@Rule(OVERSEERS)
def clip(request: HttpRequest, pk: int, item_id: int) -> HttpResponse:
    record = get_visible(Sighting, request.user, pk=pk)
    return media.show_recorded(request, get_object_or_404(sightings.events_of(record), pk=item_id))


@only(OFFICERS)
def decide(request: HttpRequest, pk: int) -> HttpResponse:
    record = get_visible(Sighting, request.user, pk=pk)

    def submit(form: DecisionForm) -> Sighting:
        sightings.decide(record, **form.cleaned_data)
        return record

    form, back = bind(DecisionForm, request), record.get_absolute_url()
    return form_page(request, f"Decide {record}", form, submit, done="The decision is recorded.", back=back)
