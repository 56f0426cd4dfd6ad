from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from surveillance.access.rules import ADMINISTRATORS, MANAGERS, STAFF, Rule, only, signed_in
from surveillance.access.scopes import get_visible
from surveillance.intake import sources
from surveillance.intake.forms import SourceChangeForm, SourceForm
from surveillance.intake.models import Outcome, Source, Trouble
from surveillance.pages.details import detail_page
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, itself, list_page
from surveillance.pages.values import Badge


def state_of(source: Source) -> Badge:
    if source.retired:
        return Badge("Retired")
    if source.trouble:
        return Badge(source.get_trouble_display(), "warning" if source.trouble == Trouble.SILENT else "bad")
    return Badge("Watching", "good") if source.scanned_at else Badge("Not scanned yet")


@Rule(STAFF)
def source_list(request: HttpRequest) -> HttpResponse:
    columns = [
        Column("Source", itself),
        Column("Room", "room"),
        Column("State", state_of),
        Column("Polyp-free only", "polyp_free_only"),
        Column("Last scan", lambda one: one.scanned_at and one.scanned_at.astimezone(one.room.site.zone)),
        Column("Last new file", lambda one: one.last_file_at and one.last_file_at.astimezone(one.room.site.zone)),
    ]
    return list_page(
        request,
        "Sources",
        Source.objects.select_related("room__site"),
        columns,
        actions=[Link("Add a source", reverse("intake:add-source"))],
        empty="No folder is being watched yet.",
        intro="The folders that recorders write to. A file is copied once it holds still, and is never changed there.",
    )


@Rule(STAFF)
def source_page(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_visible(Source.objects.select_related("room__site"), request.user, pk=pk)
    zone, seen = source.room.site.zone, dict(source.arrivals.values_list("outcome").annotate(Count("pk")))
    facts = {
        "State": state_of(source),
        "Room": source.room,
        **({"Folder": source.folder} if signed_in(request).role in ADMINISTRATORS else {}),
        "Polyp-free only": source.polyp_free_only,
        "Scanned every": f"{source.scan_every_minutes} min",
        "A file must hold still for": f"{source.settle_s} s",
        "Recorder's clock ahead by": f"{source.clock_ahead_s} s",
        "Warns of silence after": f"{source.silent_after_hours} h" if source.silent_after_hours else "Never",
        "Last scan": source.scanned_at and source.scanned_at.astimezone(zone),
        "Last new file": source.last_file_at and source.last_file_at.astimezone(zone),
    }
    return detail_page(
        request,
        source,
        facts,
        actions=[Link("Change", reverse("intake:change-source", args=[pk]))],
        template="intake/source.html",
        advice=sources.ADVICE.get(Trouble(source.trouble)) if source.trouble else "",
        files=[(outcome.label, seen.get(outcome.value, 0)) for outcome in Outcome],
    )


@only(ADMINISTRATORS)
def add_source(request: HttpRequest) -> HttpResponse:
    return form_page(
        request,
        "Add a source",
        bind(SourceForm, request),
        lambda form: sources.save_source(form.instance),
        submit="Start watching",
        done="The source was added. Its first scan starts within a minute.",
        back=reverse("intake:sources"),
    )


@only(ADMINISTRATORS)
def change_source(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_visible(Source, request.user, pk=pk)
    return form_page(
        request,
        f"Change {source}",
        bind(SourceChangeForm, request, instance=source),
        lambda form: sources.save_source(form.instance, form.cleaned_data["reason"]),
        back=source.get_absolute_url(),
    )


@only(MANAGERS)
@require_POST
def scan(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_visible(Source, request.user, pk=pk)
    try:
        sources.scan_soon(source)
        messages.success(request, "A scan is on its way.")
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect(source)
