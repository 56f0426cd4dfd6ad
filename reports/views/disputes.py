from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from audit.signatures import signatures_of
from inference.measurement import FPS
from reports import clips, forms
from reports.disputes import assign_dispute, close_dispute, possible_owners
from reports.models import Dispute, ReleasedClip
from reports.views.frame import tabs
from reports.views.issued import number_column
from surveillance.access.rules import MANAGERS, OFFICERS, OVERSEERS, Rule, only
from surveillance.access.scopes import get_visible
from surveillance.analyses.models import Event
from surveillance.intake.forms import ReasonForm
from surveillance.intake.models import Procedure
from surveillance.pages.details import detail_page
from surveillance.pages.filters import Filters, search
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, list_page
from surveillance.pages.signing import SigningForm
from surveillance.pages.values import Badge

PROCEDURES_A_PAGE, EVENTS_A_PROCEDURE = 8, 6


def state(dispute: Dispute) -> Badge:
    if dispute.outcome:
        return Badge(dispute.get_outcome_display())
    return Badge("Overdue", "bad") if dispute.is_overdue else Badge("Open", "warning")


FACTS = [
    Column("Report", lambda dispute: Link(dispute.report.number, dispute.report.get_absolute_url())),
    Column("Vendor", "report.vendor"),
    Column("Owner", lambda dispute: dispute.owner and dispute.owner.name),
    Column("Answer due", "due_on"),
    Column("State", state),
]


class DisputeFilters(Filters):
    search = search("number", "report__number", "report__vendor__name")

    class Meta:
        model = Dispute
        fields = ["outcome"]


def listed() -> QuerySet[Dispute]:
    return Dispute.objects.select_related("report__vendor", "owner", "raised_by").defer("report__snapshot")


def event_of(dispute: Dispute, procedure_id: int, event_id: int) -> tuple[Procedure, Event]:
    procedure = get_object_or_404(Procedure, pk=procedure_id)
    return procedure, get_object_or_404(clips.events_in(dispute, procedure), pk=event_id)


def seconds_of(event: Event) -> float:
    return (event.last_frame + 1 - event.first_frame) / FPS


@Rule(OVERSEERS)
def disputes(request: HttpRequest) -> HttpResponse:
    return list_page(
        request,
        "Reports",
        listed(),
        [number_column("Dispute", Dispute.get_absolute_url, "raised_at"), *FACTS[1:]],
        filters=DisputeFilters,
        intro="A vendor's objections. Each ends in a signed outcome: the report is upheld, or superseded.",
        empty="No vendor has disputed a report.",
        **tabs(request),
    )


@Rule(OVERSEERS)
def dispute(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(listed(), request.user, pk=pk)
    actions = [
        Link("Sign the outcome", reverse("reports:close_dispute", args=[pk])),
        Link("Release a clip", reverse("reports:choose_clip", args=[pk])),
        Link("Change owner or due date", reverse("reports:assign_dispute", args=[pk])),
    ]
    if not shown.report.successor:
        actions.append(Link("Correct the report", reverse("reports:correct", args=[shown.report_id])))
    released = list(shown.clips.select_related("procedure"))
    return detail_page(
        request,
        shown,
        {column.heading: column.of(shown) for column in FACTS}
        | {"Raised": shown.raised_at, "Superseded by": shown.report.successor},
        actions=[] if shown.outcome else actions,
        history_of=released,
        template="reports/dispute.html",
        signatures=signatures_of(Dispute, [pk]),
        clips=released,
    )


@only(MANAGERS)
def assign(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(listed(), request.user, pk=pk)
    form: Any = bind(forms.AssignForm, request, initial={"owner": shown.owner_id, "due_on": shown.due_on})
    form.fields["owner"].queryset = possible_owners(shown.report)

    def act(form: forms.AssignForm) -> Dispute:
        assign_dispute(shown, **form.cleaned_data)
        return shown

    return form_page(request, f"Owner and due date of dispute {shown.number}", form, act, back=shown.get_absolute_url())


@only(OFFICERS)
def close(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(listed(), request.user, pk=pk)

    def act(form: forms.OutcomeForm) -> Dispute:
        close_dispute(shown, form.signer(request), form.cleaned_data["outcome"], form.cleaned_data["answer"])
        return shown

    return form_page(
        request,
        f"Outcome of dispute {shown.number}",
        bind(forms.OutcomeForm, request),
        act,
        submit="Sign and send",
        done="The outcome is signed, and the vendor is told.",
        intro="Your signature means that you have considered the dispute and decided it so.",
        back=shown.get_absolute_url(),
    )


@Rule(OFFICERS)
def choose_clip(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(listed(), request.user, pk=pk)
    page = Paginator(clips.procedures_with_video(shown), PROCEDURES_A_PAGE).get_page(request.GET.get("page"))
    rows = [
        (one.procedure, one.counts[1], [_link(shown, one.procedure, event) for event in events])
        for one in page
        for events in [clips.events_in(shown, one.procedure)[:EVENTS_A_PROCEDURE]]
    ]
    intro = "The report's procedures whose video is kept, the most flagged frames first, each with its longest events."
    context = {"title": f"Choose a clip for dispute {shown.number}", "intro": intro, "page": page, "rows": rows}
    return render(request, "reports/choose_clip.html", context)


@only(OFFICERS)
def release_clip(request: HttpRequest, pk: int, procedure_id: int, event_id: int) -> HttpResponse:
    shown = get_visible(listed(), request.user, pk=pk)
    procedure, event = event_of(shown, procedure_id, event_id)
    return form_page(
        request,
        f"Release a clip to {shown.report.vendor}",
        bind(SigningForm, request),
        lambda form: clips.release_clip(shown, procedure, event, form.signer(request)).dispute,
        submit="Sign and release",
        done="The clip is released.",
        template="reports/release_clip.html",
        back=reverse("reports:choose_clip", args=[pk]),
        source=reverse("reports:view_clip", args=[pk, procedure_id, event_id]),
        meaning=clips.MEANING,
    )


@Rule(OFFICERS)
def view_clip(request: HttpRequest, pk: int, procedure_id: int, event_id: int) -> HttpResponse:
    shown = get_visible(listed(), request.user, pk=pk)
    return clips.view_clip(request, shown, *event_of(shown, procedure_id, event_id))


@only(MANAGERS)
def withdraw_clip(request: HttpRequest, pk: int) -> HttpResponse:
    clip = get_visible(ReleasedClip, request.user, pk=pk)

    def act(form: ReasonForm) -> Dispute:
        clips.withdraw_clip(clip, form.cleaned_data["reason"])
        return clip.dispute

    form, back = bind(ReasonForm, request), clip.dispute.get_absolute_url()
    return form_page(
        request, f"Withdraw clip {clip.number}", form, act, submit="Withdraw", done="Withdrawn.", back=back
    )


def _link(dispute: Dispute, procedure: Procedure, event: Event) -> Link:
    url = reverse("reports:release_clip", args=[dispute.pk, procedure.pk, event.pk])
    return Link(f"{event} ({seconds_of(event):.1f} s)", url)
