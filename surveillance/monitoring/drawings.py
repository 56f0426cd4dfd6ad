"""What a chart of a stream shows, as plain values. A closed alert keeps its own, as its signer saw it."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

from django.db.models import QuerySet

from surveillance.analyses.counts import counts_of
from surveillance.intake.models import Procedure
from surveillance.monitoring.models import Point, Stream, StreamKind
from surveillance.monitoring.streams import sides_of
from surveillance.plans.baselines import quality_score
from surveillance.plans.models import Baseline
from surveillance.registry.models import Deployment
from surveillance.stats.laney import Laney

MOST_MARKS = 150


@dataclass(frozen=True)
class Drawing:
    kind: str
    procedures: list[int]
    days: list[str]
    values: list[float]
    """FPD in percent, a quality score or, for a version, FPD as a multiple of each unit's own baseline."""
    centres: list[float]
    lows: list[float]
    highs: list[float]
    sums: dict[str, list[float]]
    """By side, each as a share of its limit."""
    marks: list[Any]
    """Each the place of the first procedure after something changed, and a word for the change."""
    onset: int | None


def drawing_of(stream: Stream, points: QuerySet[Point], began_at: datetime | None = None) -> Drawing:
    rows: list[Any] = list(points.values("procedure", "at", "baseline", "frames", "value", "rise", "fall", "limit"))
    rows.sort(key=lambda row: (row["at"], row["procedure"]))
    baselines = Baseline.objects.in_bulk({row["baseline"] for row in rows})
    limits, times = stream.limits.defer("baselines").in_bulk(), [row["at"] for row in rows]
    bands = [_band(stream, baselines[row["baseline"]], row["frames"], row["value"]) for row in rows]
    values, centres, lows, highs = ([round(band[column], 4) for band in bands] for column in range(4))
    marks = []
    if rows:
        previous = stream.points.filter(at__lt=times[0]).last()
        marks = _changes(stream, times, previous.at if previous else baselines[rows[0]["baseline"]].last_at)
    if stream.unit_id:
        signed = [row["baseline"] for row in rows]
        marks += [[n, f"baseline {baselines[pk].number}"] for n, pk in enumerate(signed) if n and pk != signed[n - 1]]
    return Drawing(
        kind=stream.kind,
        procedures=[row["procedure"] for row in rows],
        days=[f"{at.astimezone(stream.site.zone):%Y-%m-%d}" for at in times],
        values=values,
        centres=centres,
        lows=lows,
        highs=highs,
        sums={s: [round(row[s] / getattr(limits[row["limit"]], s), 4) for row in rows] for s in sides_of(stream)},
        marks=marks,
        onset=bisect_left(times, began_at) if began_at else None,
    )


def quality_scores(stream: Stream, procedures: QuerySet[Procedure]) -> list[float]:
    counts = counts_of(procedures, stream.span, instrument=stream.instrument.key, scorer=stream.scorer)
    return [score for one in counts.procedures if (score := quality_score(one)) is not None]


def change_in(before: Deployment | None, after: Deployment) -> str:
    """A word for what a unit's new deployment changed."""
    if before is None:
        return "into service"
    if before.version_id != after.version_id:
        return f"version {after.version.name}"
    if before.room_id != after.room_id:
        return f"moved to {after.room.name}"
    return f"mode {after.mode or 'unset'}" if before.mode != after.mode else "back in service"


def _band(stream: Stream, baseline: Baseline, frames: int, value: float) -> tuple[float, float, float, float]:
    """The value, the centre line, and the limits for the eye: Laney's, or three SDs of a quality score."""
    if stream.kind == StreamKind.QUALITY:
        level = baseline.level
        return value, level.mean, max(1.0, level.mean - 3 * level.sd), min(5.0, level.mean + 3 * level.sd)
    laney = Laney(**baseline.laney)
    low, high = (100 * float(bound) for bound in laney.bounds(frames))
    if stream.kind == StreamKind.UNIT:
        return value, 100 * laney.centre, low, high
    usual = baseline.fpd_percent
    return value / usual, 1.0, low / usual, high / usual


def _changes(stream: Stream, times: list[datetime], since: datetime) -> list[Any]:
    """A unit's upgrades and moves after `since`; for a version, where units took it up."""
    if stream.version_id:
        here = Deployment.objects.filter(version=stream.version_id, room__site=stream.site_id)
        starts = here.filter(started_at__range=(times[0], times[-1])).values_list("started_at", flat=True)
        return [[place, "unit joins"] for place in sorted({bisect_left(times, start) for start in starts}) if place]
    ran = Deployment.objects.filter(unit=stream.unit_id or 0, room__site=stream.site_id, started_at__lte=times[-1])
    return [
        [bisect_left(times, after.started_at), change_in(before, after)]
        for before, after in pairwise(ran.select_related("version", "room").reverse())
        if after.started_at > since
    ]
