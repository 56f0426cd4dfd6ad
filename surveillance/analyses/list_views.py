from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import F, QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.html import format_html

from surveillance.access.rules import MANAGERS, STAFF, Rule, may_open, only
from surveillance.access.scopes import visible
from surveillance.analyses import imports, inbox, listing
from surveillance.analyses.forms import CountsForm, FixForm
from surveillance.analyses.models import Span
from surveillance.intake.filters import InboxFilters, ProcedureFilters
from surveillance.intake.models import Procedure
from surveillance.pages.forms import bind, form_page
from surveillance.pages.imports import Imported, import_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, list_page
from surveillance.pages.values import show
from surveillance.registry.models import Room

NEWEST_FIRST = (F("started_at").desc(nulls_first=True), "-id")


@Rule(STAFF)
def procedure_list(request: HttpRequest) -> HttpResponse:
    query = request.GET.urlencode()
    actions = [
        Link("Upload recordings", reverse("intake:upload")),
        Link("Import counts", reverse("analyses:import-counts")),
        *(
            Link(f"Export {kind}", f"{reverse('analyses:export', args=[kind.lower()])}?{query}")
            for kind in ("CSV", "xlsx")
        ),
    ]
    rows = listing.listed().order_by(*NEWEST_FIRST)
    empty = "No recording has arrived yet."
    return list_page(
        request, "Procedures", rows, listing.COLUMNS, filters=ProcedureFilters, actions=actions, empty=empty
    )


@Rule(STAFF)
def export(request: HttpRequest, suffix: str) -> FileResponse:
    return listing.export_procedures(_filtered(request, listing.listed(), ProcedureFilters), suffix)


@Rule(STAFF)
def inbox_page(request: HttpRequest) -> HttpResponse:
    may_fix = may_open(request.user, reverse("analyses:fix"))
    box = '<input type="checkbox" name="id" value="{}" form="fix" aria-label="Select {}">'
    why = '{}<small class="cause muted">{}</small>'
    columns = [
        *([Column("Select", lambda one: format_html(box, one.pk, one))] if may_fix else []),
        *listing.PLACE,
        Column("Came from", lambda one: (one.video.source or "An upload") if one.video else "A table"),
        Column("Why it waits", lambda one: format_html(why, show(listing.standing_of(one)), listing.cause_of(one))),
    ]
    return list_page(
        request,
        "Inbox",
        inbox.waiting(listing.listed()).order_by(*NEWEST_FIRST),
        columns,
        filters=InboxFilters,
        actions=[Link("Import a worklist", reverse("intake:import-worklist"))],
        empty="Nothing is waiting.",
        template="analyses/inbox.html",
        intro="Procedures that cannot count yet. Until they are corrected, reports list them as excluded.",
        piles=inbox.piles(visible(Procedure, request.user)),
        may_fix=may_fix,
        most_at_once=inbox.MOST_AT_ONCE,
    )


@only(MANAGERS)
def fix(request: HttpRequest) -> HttpResponse:
    """The form carries the procedures that it showed, so one that arrives meanwhile is not swept along."""
    procedures = list(_chosen(request).order_by(*NEWEST_FIRST)[: inbox.MOST_AT_ONCE])
    if not procedures:
        messages.error(request, "Select at least one procedure.")
        return redirect("analyses:inbox")
    from_its_page = len(procedures) == 1 and "own" in request.GET
    back = procedures[0].get_absolute_url() if from_its_page else reverse("analyses:inbox")

    def act(form: FixForm) -> str:
        inbox.fix(procedures, **form.values())
        return back

    many = f"{len(procedures)} procedure{pluralize(len(procedures))}"
    return form_page(
        request,
        f"Correct {many if len(procedures) > 1 else str(procedures[0]).lower()}",
        bind(FixForm, request, procedures=procedures),
        act,
        submit="Apply",
        done=f"Corrected {many}.",
        template="analyses/fix.html",
        intro="Fill in what should change. Whatever is left empty stays as it is.",
        back=back,
        ids=",".join(str(procedure.pk) for procedure in procedures),
        piles=inbox.piles(Procedure.objects.filter(pk__in=[procedure.pk for procedure in procedures])),
    )


@only(MANAGERS)
def import_counts(request: HttpRequest) -> HttpResponse:
    def run(values: dict[str, Any]) -> Imported:
        rooms, span = visible(Room, request.user), Span(values["span"])
        return imports.outcome_of(
            imports.import_counts(values["file"], rooms, values["instrument"], span, values["date_order"])
        )

    return import_page(
        request,
        "Import counts",
        imports.COLUMNS,
        run,
        then=reverse("analyses:procedures"),
        form_class=CountsForm,
        intro="Counts measured elsewhere, a row for each procedure. Each row also needs its start (started, with or "
        "without date), which gives its software version. Importing a row again corrects it.",
    )


def _filtered(request: HttpRequest, rows: QuerySet[Procedure], filters: type[InboxFilters]) -> QuerySet[Procedure]:
    chosen = filters(request.GET, visible(rows, request.user), request=request)
    if not chosen.is_valid():
        raise BadRequest("A filter is not valid.")
    found: QuerySet[Procedure] = chosen.qs
    return found


def _chosen(request: HttpRequest) -> QuerySet[Procedure]:
    if request.method != "POST" and "all" in request.GET:
        return _filtered(request, inbox.waiting(Procedure.objects.all()), InboxFilters)
    ids = request.POST.get("ids", "").split(",") if request.method == "POST" else request.GET.getlist("id")
    return visible(Procedure, request.user).filter(pk__in=[pk for pk in ids if pk.isdecimal() and len(pk) < 19])
