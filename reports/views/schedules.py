from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone

from reports.forms import ScheduleForm
from reports.models import Schedule
from reports.schedules import due_on, save_schedule
from reports.views.frame import tabs
from surveillance.access.rules import MANAGERS, OVERSEERS, Rule, only, signed_in
from surveillance.access.scopes import get_visible
from surveillance.pages.details import detail_page
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, itself, list_page
from surveillance.pages.values import Badge


def state(schedule: Schedule) -> Badge:
    if schedule.paused:
        return Badge("Paused")
    return Badge("Failing", "bad") if schedule.problem else Badge("Running", "good")


FACTS = [
    Column("Next period from", lambda schedule: f"{schedule.next_month:%B %Y}"),
    Column("Drafted on", due_on),
    Column("Signed by", "get_signers_display"),
    Column("State", state),
]


@Rule(OVERSEERS)
def schedules(request: HttpRequest) -> HttpResponse:
    return list_page(
        request,
        "Reports",
        Schedule.objects.select_related(*Schedule.named_by),
        [Column("Schedule", itself), *FACTS],
        actions=[Link("Add a schedule", reverse("reports:new_schedule"))],
        intro="A schedule drafts a product's periodic report after each period, and tells the officers.",
        empty="No report is drafted on a schedule.",
        **tabs(request),
    )


@Rule(OVERSEERS)
def schedule(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(Schedule, request.user, pk=pk)
    facts = {column.heading: column.of(shown) for column in FACTS} | {"Paper": shown.get_paper_display()}
    if shown.problem:
        facts["Why it fails"] = shown.problem
    return detail_page(request, shown, facts, actions=[Link("Change", reverse("reports:edit_schedule", args=[pk]))])


@only(MANAGERS)
def edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    edited = (
        get_visible(Schedule, request.user, pk=pk) if pk else Schedule(next_month=timezone.localdate().replace(day=1))
    )
    initial = {name: edited.serializable_value(name) for name in ScheduleForm.base_fields}

    def act(form: ScheduleForm) -> Schedule:
        return save_schedule(
            edited, **form.cleaned_data | {"site": signed_in(request).site_for(form.cleaned_data["site"])}
        )

    title = "Change a schedule" if pk else "Add a schedule"
    return form_page(
        request, title, bind(ScheduleForm, request, initial=initial), act, back=reverse("reports:schedules")
    )
