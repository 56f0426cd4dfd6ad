from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from surveillance.access.rules import MANAGERS, STAFF, Rule, only
from surveillance.access.scopes import get_visible, visible
from surveillance.intake import worklist_table
from surveillance.intake.filters import ExaminationFilters
from surveillance.intake.forms import ReasonForm
from surveillance.intake.models import Examination
from surveillance.intake.worklist import remove_examination
from surveillance.intake.worklist_columns import FACTS
from surveillance.pages.details import detail_page
from surveillance.pages.forms import bind, form_page
from surveillance.pages.imports import Imported, import_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, list_page
from surveillance.registry.models import Room


@Rule(STAFF)
def worklist(request: HttpRequest) -> HttpResponse:
    return list_page(
        request,
        "Worklist",
        Examination.objects.select_related("room__site").prefetch_related("procedures"),
        [Column("Entry", lambda one: Link(str(one.pk), one.get_absolute_url())), *FACTS],
        filters=ExaminationFilters,
        actions=[Link("Import a worklist", reverse("intake:import-worklist"))],
        empty="No worklist has been imported yet.",
        intro="Examinations from the endoscopy reporting system, matched to recordings by room and time.",
    )


@Rule(STAFF)
def examination_page(request: HttpRequest, pk: int) -> HttpResponse:
    examination = get_visible(Examination, request.user, pk=pk)
    facts = {column.heading: column.of(examination) for column in FACTS}
    remove = Link("Remove", reverse("intake:remove-examination", args=[pk]))
    return detail_page(request, examination, facts, actions=[remove], kind="Worklist entry")


@only(MANAGERS)
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    examination = get_visible(Examination, request.user, pk=pk)

    def act(form: ReasonForm) -> str:
        remove_examination(examination, form.cleaned_data["reason"])
        return reverse("intake:worklist")

    return form_page(
        request,
        f"Remove examination {pk}",
        bind(ReasonForm, request),
        act,
        submit="Remove",
        done="The entry was removed.",
        back=examination.get_absolute_url(),
        intro="For an entry that was cancelled or made in error. Its recording is matched again.",
    )


@only(MANAGERS)
def import_worklist(request: HttpRequest) -> HttpResponse:
    def run(values: dict[str, Any]) -> Imported:
        rooms = visible(Room, request.user)
        return worklist_table.outcome_of(worklist_table.import_worklist(values["file"], rooms, values["date_order"]))

    return import_page(
        request,
        "Import a worklist",
        worklist_table.COLUMNS,
        run,
        then=reverse("overview" if request.GET.get("next") == "overview" else "intake:worklist"),
        intro="Each row also needs its start (started, with or without date), its kind (procedure or colonoscopy) "
        "and its finding (lesion_seen or polyp_free). "
        "Other columns, such as patients' names, are ignored and not kept. Importing a row again corrects it.",
    )
