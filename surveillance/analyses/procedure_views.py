from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from audit import trail
from surveillance.access.rules import MANAGERS, STAFF, Role, Rule, only
from surveillance.access.scopes import get_visible
from surveillance.analyses import excerpts, extensions, listing
from surveillance.analyses.forms import HoldForm, OptOutForm, SplitForm, WithdrawalForm
from surveillance.analyses.models import Analysis, Job, JobState
from surveillance.analyses.results import measurement_of
from surveillance.analyses.timeline import Timeline, clock, timeline_of
from surveillance.intake import corrections, retention
from surveillance.intake.forms import ReasonForm
from surveillance.intake.models import Hold, PolypFree, Procedure
from surveillance.intake.standing import REMEDIES
from surveillance.pages.details import HISTORY_PAGE_SIZE, detail_page
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link
from surveillance.pages.values import Badge, moment

MARKERS = MANAGERS | {Role.REVIEWER}
EVENTS_A_PAGE = 12


@Rule(STAFF)
def procedure_page(request: HttpRequest, pk: int) -> HttpResponse:
    procedure = get_visible(listing.listed(), request.user, pk=pk)
    video, analysis = procedure.video, excerpts.current_analysis(procedure)
    timeline = _timeline(procedure, analysis)
    tallies, holds = list(procedure.tallies.all()), list(procedure.holds.all())
    entries = trail.history(procedure, *tallies, *holds, *([video, *video.recordings.all()] if video else []))
    history = Paginator(entries.filter(is_change="viewings" not in request.GET), HISTORY_PAGE_SIZE)
    where = [moment(procedure.started_at, procedure.room.site.zone), procedure.room]
    return detail_page(
        request,
        procedure,
        _facts(procedure),
        actions=_actions(procedure),
        template="analyses/procedure.html",
        kind="",
        intro=" · ".join(str(part) for part in (*where, procedure.version) if part),
        history=history.get_page(request.GET.get("page")),
        standing=listing.standing_of(procedure),
        advice=f"{listing.cause_of(procedure)} {REMEDIES.get(procedure.exclusion, '')}".strip(),
        job=_unfinished_job(procedure),
        tallies=tallies,
        analysis=analysis,
        viewable=video is not None and not video.erased_at,
        panels=_panels(request, procedure),
        holds=[hold for hold in holds if not hold.released_at],
        **(_events(request, timeline) if timeline else {}),
    )


@Rule(STAFF)
def progress(request: HttpRequest, pk: int) -> HttpResponse:
    procedure = get_visible(Procedure, request.user, pk=pk)
    if job := _unfinished_job(procedure):
        return render(request, "analyses/progress.html", {"record": procedure, "job": job})
    return HttpResponseClientRefresh()


@Rule(STAFF)
def event_picture(request: HttpRequest, pk: int, event_id: int) -> HttpResponse:
    return excerpts.picture(get_visible(Procedure, request.user, pk=pk), event_id)


@Rule(STAFF)
def event_clip(request: HttpRequest, pk: int, event_id: int) -> HttpResponse:
    return excerpts.clip(request, get_visible(Procedure, request.user, pk=pk), event_id)


@Rule(STAFF)
def still(request: HttpRequest, pk: int) -> HttpResponse:
    return excerpts.still(get_visible(Procedure, request.user, pk=pk), request.GET.get("at", "0"))


@only(MARKERS)
def withdrawal(request: HttpRequest, pk: int) -> HttpResponse:
    procedure = get_visible(listing.listed(), request.user, pk=pk)

    def act(form: WithdrawalForm) -> Procedure:
        corrections.mark_withdrawal(procedure, **form.cleaned_data)
        return procedure

    initial = {"start_s": procedure.withdrawal_start_s, "end_s": procedure.withdrawal_end_s}
    buttons = {"start_s": "Starts here", "end_s": "Ends here"}
    form, done = bind(WithdrawalForm, request, initial=initial), "The withdrawal was marked."
    context = marking(procedure, buttons, procedure.withdrawal_start_s)
    return form_page(request, "Mark the withdrawal", form, act, done=done, **context)


@only(MARKERS)
def split(request: HttpRequest, pk: int) -> HttpResponse:
    procedure = get_visible(listing.listed(), request.user, pk=pk)
    return form_page(
        request,
        "Split between two patients",
        bind(SplitForm, request, initial={"at_s": procedure.break_s}),
        lambda form: corrections.split(procedure, **form.cleaned_data),
        submit="Split",
        done=f"Procedure {pk} now ends at the split, and this is the rest.",
        intro="Each side becomes a procedure of its own, and is matched to the worklist again.",
        **marking(procedure, {"at_s": "Split here"}, procedure.break_s),
    )


@only(MANAGERS)
def hold(request: HttpRequest, pk: int) -> HttpResponse:
    procedure = get_visible(Procedure, request.user, pk=pk)
    return form_page(
        request,
        f"Hold the video of procedure {pk}",
        bind(HoldForm, request),
        lambda form: retention.place_hold(procedure, **form.cleaned_data).procedure,
        submit="Hold",
        done="The video is kept until the hold is released.",
        back=procedure.get_absolute_url(),
    )


@only(MANAGERS)
def release(request: HttpRequest, pk: int) -> HttpResponse:
    held = get_visible(Hold, request.user, pk=pk)

    def act(form: ReasonForm) -> Procedure:
        retention.release_hold(held, **form.cleaned_data)
        return held.procedure

    title, back = f"Release the {str(held).lower()}", held.procedure.get_absolute_url()
    return form_page(request, title, bind(ReasonForm, request), act, submit="Release", done="Released.", back=back)


@only(MANAGERS)
def opt_out(request: HttpRequest, pk: int) -> HttpResponse:
    procedure = get_visible(Procedure, request.user, pk=pk)

    def act(form: OptOutForm) -> Procedure:
        retention.opt_out(procedure)
        return procedure

    return form_page(
        request,
        f"Erase the video of procedure {pk}",
        bind(OptOutForm, request),
        act,
        submit="Erase video and pictures",
        done="The video and its pictures were erased.",
        back=procedure.get_absolute_url(),
        intro="Our copy is erased now, held or not, with any other procedure in the same recording, and is never "
        "taken in again. The counts stay. The file at the source and in backups is yours to erase.",
    )


def _actions(procedure: Procedure) -> list[Link]:
    names: dict[str, str] = {}
    if procedure.video and procedure.duration_s:
        names |= {"withdrawal": "Mark the withdrawal", "split": "Split"}
    if procedure.video and not procedure.video.erased_at:
        names |= {"hold": "Hold", "opt-out": "Patient opt-out"}
    links = (Link(label, reverse(f"analyses:{name}", args=[procedure.pk])) for name, label in names.items())
    added = (link for source in extensions.actions for link in source(procedure))
    return [Link("Correct", f"{reverse('analyses:fix')}?id={procedure.pk}&own"), *links, *added]


def _panels(request: HttpRequest, procedure: Procedure) -> list[str]:
    contexts = (
        (panel, panel.context(request, procedure)) for panel in sorted(extensions.panels, key=lambda p: p.order)
    )
    return [
        render_to_string(panel.template, {"record": procedure, **context}, request)
        for panel, context in contexts
        if context is not None
    ]


def _events(request: HttpRequest, timeline: Timeline) -> dict[str, Any]:
    longest_first = request.GET.get("order") == "longest"
    events = sorted(timeline.events, key=lambda event: -event[1].length_s) if longest_first else timeline.events
    return {
        "timeline": timeline,
        "marks": [(event, stretch, 1 + at // EVENTS_A_PAGE) for at, (event, stretch) in enumerate(timeline.events)],
        "events": Paginator(events, EVENTS_A_PAGE).get_page(request.GET.get("events")),
        "longest_first": longest_first,
    }


def _unfinished_job(procedure: Procedure) -> Job | None:
    return Job.objects.filter(video=procedure.video_id or 0, state__in=(JobState.WAITING, JobState.RUNNING)).first()


def _timeline(procedure: Procedure, analysis: Analysis | None) -> Timeline | None:
    if analysis is None:
        return None
    events = excerpts.events_of(procedure, analysis).values_list("pk", "first_frame", "last_frame")
    draws_graphics = bool(procedure.version and procedure.version.draws_graphics)
    return timeline_of(procedure, measurement_of(analysis), events, draws_graphics)


def marking(procedure: Procedure, buttons: dict[str, str], at_s: float | None) -> dict[str, Any]:
    """What a form needs to let a person find a moment on the timeline."""
    timeline = _timeline(procedure, excerpts.current_analysis(procedure))
    return {
        "template": "analyses/marking.html",
        "kind": str(procedure),
        "back": procedure.get_absolute_url(),
        "record": procedure,
        "timeline": timeline,
        "marks": [(event, stretch, None) for event, stretch in timeline.events] if timeline else [],
        "viewable": procedure.video is not None and not procedure.video.erased_at,
        "buttons": buttons.items(),
        "at_s": at_s or 0,
    }


def _facts(procedure: Procedure) -> dict[str, object]:
    deployment, video = procedure.deployment, procedure.video
    finding = procedure.get_polyp_free_display()
    if procedure.polyp_free != PolypFree.UNKNOWN:
        finding += f", from {procedure.get_polyp_free_basis_display()}"
        finding += f" ({procedure.polyp_free_by})" if procedure.polyp_free_by else ""
    start_s, end_s = procedure.withdrawal_start_s, procedure.withdrawal_end_s
    facts: dict[str, object] = {
        "Started": procedure.local_start,
        "Length": clock(procedure.duration_s) if procedure.duration_s else None,
        "Room": procedure.room,
        "Version": procedure.version,
        "Unit": deployment and deployment.unit,
        "Mode": deployment and deployment.mode,
        "Polyp-free": finding,
        "Worklist entry": procedure.examination,
        "Endoscopist": procedure.endoscopist,
        "Bowel preparation (Boston)": procedure.bowel_prep,
        "Withdrawal": None if start_s is None else f"{clock(start_s)} to {clock(end_s) if end_s else 'the end'}",
        "Came from": (video.source or "An upload") if video else "An imported table",
    }
    if video is None:
        return facts
    facts["Files (SHA-256)"] = "\n".join(part.sha256[:16] for part in video.parts())
    if video.erased_at:
        facts["Video"] = Badge(f"{'Erased on opt-out' if video.opted_out else 'Purged'}, {video.erased_at:%Y-%m-%d}")
    elif Hold.objects.filter(procedure__video=video, released_at=None).exists():
        facts["Video"] = "Kept while it is held"
    else:
        facts["Video"] = f"Kept until {retention.purge_date(video):%Y-%m-%d}"
    if others := list(video.procedures.exclude(pk=procedure.pk)):
        facts["In the same recording"] = others
    return facts
