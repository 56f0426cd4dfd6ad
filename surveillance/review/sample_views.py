"""The pages of those who draw samples and read their results."""

from collections.abc import Callable
from urllib.parse import urlencode

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Prefetch, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from surveillance.access.rules import OFFICERS, OVERSEERS, STAFF, Rule, only, signed_in
from surveillance.access.scopes import get_visible
from surveillance.intake.forms import ReasonForm
from surveillance.pages.details import detail_page
from surveillance.pages.forms import add_refusal, bind, form_page, limit_choices
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, itself, list_page
from surveillance.pages.values import Badge
from surveillance.registry.models import SoftwareVersion
from surveillance.review import mistakes, panels, results, sheets, stages
from surveillance.review.choices import Kind
from surveillance.review.drawing import draw_sample
from surveillance.review.forms import DrawForm, ResultsForm
from surveillance.review.models import Sample, Stage
from surveillance.review.summaries import summarize

INTRODUCTIONS = {
    Kind.CAUSES: "Reviewers watch a clip of each event and say why the device fired.",
    Kind.FRAMES: "Reviewers say whether each frame shows an alert box. A fifth are frames that our detector flagged.",
}


def listed() -> QuerySet[Sample]:
    versions = Prefetch("versions", SoftwareVersion.objects.select_related("product"))
    return Sample.objects.select_related("site").prefetch_related(versions, "assignments__reviewer")


def stage_badge(sample: Sample) -> Badge:
    return Badge(sample.get_stage_display(), "good" if sample.stage == Stage.FINISHED else "neutral")


@Rule(OVERSEERS)
def samples(request: HttpRequest) -> HttpResponse:
    columns = [
        Column("Sample", itself),
        Column("Versions", lambda sample: list(sample.versions.all())),
        Column("Site", lambda sample: sample.site or "All"),
        Column("Reviewers", lambda sample: [one.reviewer.name for one in sample.assignments.all()]),
        Column("Drawn", "drawn_at"),
        Column("Stage", stage_badge),
    ]
    actions = [
        Link("Review causes", reverse("review:draw", args=[Kind.CAUSES])),
        Link("Check the detector", reverse("review:draw", args=[Kind.FRAMES])),
        Link("Lesion reports", reverse("review:sightings")),
    ]
    return list_page(
        request,
        "Review samples",
        listed(),
        columns,
        actions=actions,
        empty="No sample has been drawn yet.",
        intro="Blinded reviewers say why a device fires, and how well our own detector reads its boxes.",
        template="review/samples.html",
        needs=list(panels.open_sightings(request)),
    )


@only(OFFICERS)
def draw(request: HttpRequest, kind: str) -> HttpResponse:
    if kind not in Kind.values:
        raise Http404
    kind = Kind(kind)
    initial = {"versions": request.GET.getlist("versions"), "site": request.GET.get("site")}
    return form_page(
        request,
        f"Draw a sample for a {kind.label.lower()}",
        bind(DrawForm, request, kind=kind, initial=initial),
        lambda form: draw_sample(signed_in(request), kind, **form.cleaned_data),
        submit="Draw the sample",
        done="The sample is drawn, its videos are held, and its reviewers have been asked.",
        intro=INTRODUCTIONS[kind],
        back=reverse("review:samples"),
    )


@Rule(OVERSEERS)
def sample(request: HttpRequest, pk: int) -> HttpResponse:
    record = get_visible(listed(), request.user, pk=pk)
    items, left_out = record.items().count(), record.left_out.count()
    facts = {
        "Versions": list(record.versions.all()),
        "Site": record.site or "All",
        "Period": f"{record.since or 'From the first procedure'} to {record.until or record.drawn_at.date()}",
        "Span": record.get_span_display().capitalize(),
        "Instrument": record.instrument,
        "Items": f"{items:,}, of up to {record.size:,} a version",
        "Procedures": f"{record.drawn.count():,}" + (f", of which {left_out} could not be shown" if left_out else ""),
        "Seed": record.seed,
        "Drawn by": record.drawn_by.name,
        "Drawn": record.drawn_at,
    }
    actions = [Link(f"Answers as {s}", reverse("review:answers", args=[pk, s.lower()])) for s in ("xlsx", "CSV")]
    finished, in_consensus = record.stage == Stage.FINISHED, record.stage == Stage.CONSENSUS
    wrong = {kind: mistakes.mistakes_in(record, kind).count() for kind in mistakes.Mistake.values} if finished else {}
    return detail_page(
        request,
        record,
        facts,
        actions=[] if record.is_open else actions,
        history_of=record.assignments.all(),
        template="review/sample.html",
        badge=stage_badge(record),
        items=items,
        progress=results.progress_of(record),
        disputed=len(sheets.disputed(record)) if in_consensus else 0,
        results=results.results_of(record) if finished else None,
        mistakes=wrong,
        sightings=record.sightings.all(),
    )


@only(OFFICERS)
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    record = get_visible(Sample, request.user, pk=pk)
    intro = "It gives no results, and its videos are no longer held. Its answers and lesion reports are kept."
    return _reason_page(request, record, f"Cancel {record}", intro, lambda reason: stages.cancel(record, reason))


@only(OFFICERS)
def release(request: HttpRequest, pk: int, assignment_id: int) -> HttpResponse:
    record = get_visible(Sample, request.user, pk=pk)
    part = get_object_or_404(record.assignments, pk=assignment_id)
    intro = "The sample goes on without them. Their answers are kept, and count only if they were handed in."
    return _reason_page(request, record, f"Release {part.reviewer}", intro, lambda reason: stages.release(part, reason))


@Rule(OVERSEERS)
def answers(request: HttpRequest, pk: int, suffix: str) -> HttpResponseBase:
    return _download(request, pk, lambda record: results.export_answers(record, suffix))


@Rule(OFFICERS)
def mistaken(request: HttpRequest, pk: int, mistake: str) -> HttpResponseBase:
    return _download(request, pk, lambda record: mistakes.export_mistakes(record, mistake))


@Rule(STAFF)
def summary(request: HttpRequest) -> HttpResponse:
    form, found = ResultsForm(request.GET or None), None
    limit_choices(form, request.user)
    if form.is_valid():
        try:
            found = summarize(signed_in(request), **form.cleaned_data)
        except ValidationError as error:
            add_refusal(form, error)
    versions = list(filter(None, (request.GET.get(name) for name in ("version", "compared"))))
    context = {
        "title": "Review results",
        "intro": "What all finished samples together say of a version, or of the change from one to another.",
        "form": form,
        "summary": found,
        "draw_query": urlencode({"versions": versions, "site": request.GET.get("site", "")}, doseq=True),
    }
    return render(request, "review/summary.html", context)


def _reason_page(
    request: HttpRequest, record: Sample, title: str, intro: str, act: Callable[[str], None]
) -> HttpResponse:
    def submit(form: ReasonForm) -> Sample:
        act(form.cleaned_data["reason"])
        return record

    back = record.get_absolute_url()
    return form_page(
        request, title, bind(ReasonForm, request), submit, submit="Confirm", done="Done.", intro=intro, back=back
    )


def _download(request: HttpRequest, pk: int, export: Callable[[Sample], HttpResponseBase]) -> HttpResponseBase:
    record = get_visible(Sample, request.user, pk=pk)
    try:
        return export(record)
    except ValidationError as error:
        messages.error(request, error.messages[0])
        return redirect(record)
