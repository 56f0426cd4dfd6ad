from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from inference.measurement import FPS
from surveillance.access.rules import MANAGERS, STAFF, Rule, only, signed_in
from surveillance.access.scopes import get_visible, visible
from surveillance.analyses import listing, procedure_views
from surveillance.analyses.extensions import Band
from surveillance.analyses.timeline import clock
from surveillance.intake.forms import ReasonForm
from surveillance.intake.models import Procedure
from surveillance.lesions import imports, marking, wording
from surveillance.lesions.detection import detections_of
from surveillance.lesions.forms import BoxForm, IntervalForm, IntervalsForm, LesionFilters, LesionTableForm
from surveillance.lesions.models import Lesion
from surveillance.pages.details import detail_page
from surveillance.pages.forms import bind, form_page
from surveillance.pages.imports import import_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, Table, list_page
from surveillance.pages.values import Badge
from surveillance.registry.models import SoftwareVersion
from surveillance.stats.wording import figure

MARKING = only(procedure_views.MARKERS)
VERSIONS_SHOWN = 3
FRAMES_SHOWN = 30


def listed() -> QuerySet[Lesion]:
    lesions = Lesion.objects.select_related("procedure__deployment__version__product")
    return lesions.prefetch_related("procedure__lesion_scores")


def _alert(lesion: Lesion) -> Badge:
    if not (score := lesion.score) or not score["frames"]:
        return Badge("Not measured")
    return Badge("Missed", "bad") if score["first_alert_s"] is None else Badge("Alerted", "good")


def _scored(name: str, unit: str = "") -> Callable[[Lesion], str | None]:
    return lambda lesion: figure(lesion.score[name], unit=unit) if lesion.score.get(name) is not None else None


def _frames(lesion: Lesion) -> str | None:
    return f"{lesion.score['alerted_frames']:,} of {lesion.score['frames']:,}" if lesion.score else None


RESULTS = [
    Column("In view", "in_view"),
    Column("Device", _alert),
    Column("First alert after", _scored("first_alert_s", " s"), numeric=True),
    Column("Frames alerted", _frames, numeric=True),
    Column("IoU", _scored("iou"), numeric=True),
    Column("Dice", _scored("dice"), numeric=True),
]
NAME = Column("Lesion", lambda lesion: Link(f"Lesion {lesion.number}", lesion.get_absolute_url()))


def links(procedure: Procedure) -> list[Link]:
    markable = procedure.video_id and procedure.duration_s and not procedure.replay_of_id
    return [Link("Mark a lesion", reverse("lesions:mark", args=[procedure.pk]))] if markable else []


def bands(procedure: Procedure) -> list[Band]:
    lesions = procedure.lesions.defer("packed_outlines") if procedure.lesion_marked else []
    return [Band("lesion", f"Lesion {lesion.number}", lesion.intervals) for lesion in lesions]


def panel(request: HttpRequest, procedure: Procedure) -> dict[str, Any] | None:
    if not procedure.lesion_marked:
        return None
    score = procedure.lesion_scores.filter(outside_frames__gt=0).first()
    outside = score and figure(100 * score.outside_flagged_frames / score.outside_frames, unit="%")
    return {"table": Table([NAME, *RESULTS], listed().filter(procedure=procedure)), "outside": outside}


@Rule(STAFF)
def lesions(request: HttpRequest) -> HttpResponse:
    return list_page(
        request,
        "Lesions",
        listed().defer("packed_outlines"),
        [NAME, Column("Procedure", "procedure"), Column("Version", "procedure.version"), *RESULTS],
        filters=LesionFilters,
        actions=[Link("Import lesions", reverse("lesions:import"))],
        intro="Whether each version still finds lesions. Mark one from its procedure's page, or import a table.",
        empty="No lesion is marked yet.",
        template="lesions/lesions.html",
        **_by_version(request),
    )


def _by_version(request: HttpRequest) -> dict[str, Any]:
    user = signed_in(request)
    chosen = LesionFilters(request.GET, visible(Lesion, user), request=request)
    if not chosen.is_valid():
        return {}
    ran = SoftwareVersion.objects.filter(pk__in=chosen.qs.values("procedure__deployment__version"))
    newest = list(ran.select_related("product").order_by("-pk")[:VERSIONS_SHOWN])[::-1]
    site = chosen.form.cleaned_data["site"]
    found = detections_of(newest, user.site_ids_for(site))
    return {"detections": found, "measures": found and wording.rows(found), "limits": wording.LIMITS}


@Rule(STAFF)
def lesion_page(request: HttpRequest, pk: int) -> HttpResponse:
    lesion = get_visible(listed(), request.user, pk=pk)
    experts: dict[int, list[str]] = {}
    for outline in lesion.outlines:
        experts.setdefault(outline.frame, []).append(outline.expert or "unnamed")
    columns = [
        Column("At", lambda row: clock(row[0] / FPS - lesion.procedure.start_s)),
        Column("Frame", lambda row: row[0], numeric=True),
        Column("Experts, by pseudonym", lambda row: row[1]),
    ]
    facts: dict[str, object] = {"Procedure": lesion.procedure, "Version": lesion.procedure.version}
    facts |= {column.heading: column.of(lesion) for column in RESULTS}
    actions = {"outline": "Outline it", "change": "Change its times", "remove": "Remove"}
    actions |= {"clear": "Remove its outlines"} if experts else {}
    return detail_page(
        request,
        lesion,
        facts | {"Consensus, as a share of all outlined": _scored("expert_agreement")(lesion)},
        actions=[Link(label, reverse(f"lesions:{name}", args=[pk])) for name, label in actions.items()],
        template="lesions/lesion.html",
        table=Table(columns, list(experts.items())[:FRAMES_SHOWN], "None, so any box counts while it is in view."),
        more_frames=max(0, len(experts) - FRAMES_SHOWN),
    )


@MARKING
def mark(request: HttpRequest, pk: int) -> HttpResponse:
    procedure = get_visible(listing.listed(), request.user, pk=pk)
    return form_page(
        request,
        "Mark a lesion",
        bind(IntervalForm, request, procedure=procedure),
        lambda form: marking.mark_interval(procedure, **form.cleaned_data).procedure,
        done="The lesion is marked.",
        intro="Mark each time that it is in view. The procedure then no longer counts as polyp-free.",
        **procedure_views.marking(procedure, {"start_s": "Comes into view here", "end_s": "Leaves here"}, None),
    )


@MARKING
def outline(request: HttpRequest, pk: int) -> HttpResponse:
    lesion = get_visible(Lesion, request.user, pk=pk)
    start_s, end_s = lesion.intervals[0]
    context = procedure_views.marking(lesion.procedure, {"at_s": "Use this frame"}, round((start_s + end_s) / 2, 1))
    return form_page(
        request,
        f"Outline lesion {lesion.number}",
        bind(BoxForm, request),
        lambda form: marking.add_box(lesion, **form.cleaned_data),
        done="Your outline is saved.",
        intro="Drag a box round it on the picture, or type its edges. Other experts' outlines are not shown to you.",
        **context | {"template": "lesions/outline.html", "back": lesion.get_absolute_url()},
    )


@MARKING
def change(request: HttpRequest, pk: int) -> HttpResponse:
    lesion = get_visible(Lesion, request.user, pk=pk)
    return form_page(
        request,
        f"Change the times of lesion {lesion.number}",
        bind(IntervalsForm, request, initial={"intervals": lesion.in_view}),
        lambda form: marking.set_intervals(lesion, **form.cleaned_data),
        **procedure_views.marking(lesion.procedure, {}, lesion.intervals[0][0]) | {"back": lesion.get_absolute_url()},
    )


@only(MANAGERS)
def clear(request: HttpRequest, pk: int) -> HttpResponse:
    lesion = get_visible(Lesion, request.user, pk=pk)
    return form_page(
        request,
        f"Remove every outline of {str(lesion).lower()}",
        bind(ReasonForm, request),
        lambda form: marking.remove_outlines(lesion, **form.cleaned_data),
        submit="Remove",
        done="Its outlines are removed.",
        back=lesion.get_absolute_url(),
    )


@only(MANAGERS)
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    lesion = get_visible(Lesion, request.user, pk=pk)

    def act(form: ReasonForm) -> Procedure:
        marking.remove_lesion(lesion, **form.cleaned_data)
        return lesion.procedure

    return form_page(
        request,
        f"Remove {str(lesion).lower()}",
        bind(ReasonForm, request),
        act,
        submit="Remove",
        done="The lesion is removed.",
        intro="If it is the last one, the procedure's finding is again what its worklist or its source says.",
        back=lesion.get_absolute_url(),
    )


@only(MANAGERS)
def import_table(request: HttpRequest) -> HttpResponse:
    return import_page(
        request,
        "Import lesions",
        imports.COLUMNS,
        lambda values: imports.import_lesions(values["file"], visible(Procedure, request.user)),
        then=reverse("lesions:lesions"),
        form_class=LesionTableForm,
        intro="A row gives a stretch in view (start and end, from the procedure's start), an outline (at or frame,"
        " with a box or points in the file's pixels), or both. Experts are kept only as pseudonyms.",
    )
