"""One procedure's quality, worked out from its stored scores."""

from dataclasses import dataclass, replace
from typing import Any

from django.http import HttpRequest

from inference.quality.summary import QualitySummary, summarize_quality
from surveillance.analyses import active
from surveillance.analyses.extensions import Band
from surveillance.analyses.models import Analysis, Job, QualityTally, Scorer, Span
from surveillance.analyses.results import measurement_of, quality_of
from surveillance.analyses.timeline import clock
from surveillance.intake.models import Procedure

MOST_STRETCHES_LISTED = 8
SCORE_NAMES = {
    "objective": "Objective quality",
    "blur": "Freedom from blur",
    "illumination": "Illumination",
    "glare": "Freedom from glare",
    "cleansing": "Cleansing",
}
SHARE_NAMES = {"bubbles": "Bubbles", "bile": "Bile", "debris": "Debris", "open": "Lumen open"}


@dataclass(frozen=True)
class SpanQuality:
    span: Span
    fpd_percent: float | None
    """Over all of the span's measured frames."""
    summary: QualitySummary
    """Its poor stretches are in seconds from the procedure's start."""


@dataclass(frozen=True)
class Scored:
    scorer: Scorer
    in_use: bool
    spans: list[SpanQuality]
    """The whole examination first."""


def scored(procedure: Procedure) -> Scored | None:
    """By the scorer in use or, until that has seen it, by the last that did."""
    rows = QualityTally.objects.filter(tally__procedure=procedure, tally__current=True)
    qualities, key = list(rows.select_related("tally", "scorer").order_by("tally__span")), active.scorer_key()
    if not qualities:
        return None
    chosen = max(qualities, key=lambda one: (one.scorer.key == key, one.scoring_id))
    scores, measurement = quality_of(chosen.scoring), measurement_of(Analysis.objects.get(tallies=chosen.tally))
    spans = []
    for tally in (one.tally for one in qualities if one.scorer == chosen.scorer):
        draws = tally.switched_off_frames is not None
        summary = summarize_quality(scores, measurement, tally.start_s, tally.end_s, draws_graphics=draws)
        poor = tuple(
            replace(one, start_s=max(0, one.start_s - procedure.start_s), end_s=one.end_s - procedure.start_s)
            for one in summary.poor
        )
        spans.append(SpanQuality(Span(tally.span), tally.fpd_percent, replace(summary, poor=poor)))
    return Scored(chosen.scorer, chosen.scorer.key == key, spans)


def poor_view(procedure: Procedure) -> list[Band]:
    found = scored(procedure)
    return (
        [Band("poor", "Poor view", [(one.start_s, one.end_s) for one in found.spans[0].summary.poor])] if found else []
    )


def panel(request: HttpRequest, procedure: Procedure) -> dict[str, Any] | None:
    if (found := scored(procedure)) is None:
        job = Job.objects.filter(video=procedure.video_id or 0, analysis__isnull=False).select_related("video").first()
        return {"job": job} if job else None
    whole = found.spans[0].summary
    parts = [whole.means, *whole.thirds]

    def row(name: str, spec: str) -> list[str]:
        values = (part and getattr(part, name) for part in parts)
        return ["" if value is None else format(value, spec) for value in values]

    longest = sorted(whole.poor, key=lambda one: one.start_s - one.end_s)[:MOST_STRETCHES_LISTED]
    return {
        "scored": found,
        "whole": whole,
        "rows": [(label, row(name, ".1f")) for name, label in SCORE_NAMES.items()]
        + [(label, row(name, ".0%")) for name, label in SHARE_NAMES.items()],
        "poor": [f"{clock(one.start_s)} to {clock(one.end_s)} ({one.reason})" for one in whole.poor if one in longest],
        "more_poor": len(whole.poor) - len(longest),
    }
