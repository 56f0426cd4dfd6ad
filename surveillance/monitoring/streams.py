"""Works out a stream's points from the counts and the signed records alone, so their order of arrival is nothing to it.

`recalculate` only reads, and may take its time. `Recalculation.store` writes what differs.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from django.db.models import Q

from surveillance.analyses.counts import counts_of
from surveillance.analyses.models import Tally
from surveillance.monitoring.models import Kind, Point, Stream, StreamKind
from surveillance.monitoring.subjects import Subject
from surveillance.plans.baselines import quality_score
from surveillance.plans.models import Baseline, Plan
from surveillance.registry.models import Deployment
from surveillance.stats import cusum, level
from surveillance.stats.limits import Values, cumulate

BATCH = 2000
STORED = ("procedure_id", "at", "baseline_id", "limit_id", "frames", "value", "rise", "fall")
Stored = tuple[int, datetime, int, int, int, float, float, float]


class Reading(NamedTuple):
    procedure_id: int
    at: datetime
    unit_id: int
    frames: int
    amount: float
    """Flagged frames, or the quality score."""


@dataclass(frozen=True)
class Recalculation:
    stream: Stream
    gone: list[int]
    """The procedures whose points are no longer as stored."""
    fresh: list[Point]

    def store(self) -> None:
        # One that has moved in time may still have a point before the stretch that was worked out.
        replaced = sorted({*self.gone, *(point.procedure_id for point in self.fresh)})
        for start in range(0, len(replaced), BATCH):
            self.stream.points.filter(procedure__in=replaced[start : start + BATCH]).delete()
        Point.objects.bulk_create(self.fresh, BATCH)


def sides_of(stream: Stream) -> dict[str, Kind]:
    """The kind of alarm that each side raises. Better images raise none."""
    return {"fall": Kind.QUALITY} if stream.kind == StreamKind.QUALITY else {"rise": Kind.RISE, "fall": Kind.FALL}


def subject_of(stream: Stream) -> Subject:
    return Subject(stream.site_id, stream.unit_id, stream.version_id)


def recalculate(subject: Subject, since: datetime) -> Iterator[Recalculation]:
    plans = list(Plan.objects.filter(site=subject.site_id).order_by("number"))
    for stream, baselines in _streams(subject):
        yield _recalculate(stream, baselines, plans, since)


def forget_strays(site_id: int) -> None:
    """The stream of a version that was recorded by mistake would keep that version from being deleted."""
    ran = Deployment.objects.filter(room__site=site_id).values("version")
    Stream.objects.filter(site=site_id, unit=None, alarms=None).exclude(version__in=ran).delete()


def _streams(subject: Subject) -> Iterator[tuple[Stream, list[Baseline]]]:
    """One for each span and instrument that a baseline was signed for, with those baselines, newest first."""
    ran = Deployment.objects.filter(room__site=subject.site_id, version=subject.version_id or 0).values("unit")
    signed = Baseline.objects.filter(Q(unit=subject.unit_id) if subject.unit_id else Q(unit__in=ran))
    kind = StreamKind.UNIT if subject.unit_id else StreamKind.VERSION
    alike = defaultdict(list)
    for baseline in signed.filter(site=subject.site_id).order_by("-number"):
        alike[kind, baseline.span, baseline.instrument_id, ""].append(baseline)
        if subject.unit_id and baseline.scorer:
            alike[StreamKind.QUALITY, baseline.span, baseline.instrument_id, baseline.scorer].append(baseline)
    for stream in Stream.objects.filter(**vars(subject)):
        yield stream, alike.pop((StreamKind(stream.kind), stream.span, stream.instrument_id, stream.scorer), [])
    for (kind, span, instrument_id, scorer), baselines in alike.items():
        identity = {"kind": kind, "span": span, "instrument_id": instrument_id, "scorer": scorer, **vars(subject)}
        yield Stream.objects.get_or_create(**identity)[0], baselines


def _recalculate(stream: Stream, baselines: list[Baseline], plans: list[Plan], since: datetime) -> Recalculation:
    held = list(_held(_readings(stream, since), baselines, plans))
    readings = [reading for reading, _, _ in held]
    limit_ids = _limit_ids(stream, baselines, {(plan, baseline) for _, baseline, plan in held})
    frames = np.array([reading.frames for reading in readings], float)
    amounts = np.array([reading.amount for reading in readings], float)
    baseline_ids = np.array([baseline.pk for _, baseline, _ in held], int)
    steps = np.zeros((2, len(held)))
    for baseline in {baseline.pk: baseline for _, baseline, _ in held}.values():
        own = baseline_ids == baseline.pk
        steps[:, own] = (
            level.evidence(baseline.level, amounts[own])
            if stream.kind == StreamKind.QUALITY
            else cusum.evidence(baseline.reference, amounts[own], frames[own])
        )
    previous = stream.points.filter(at__lt=since).last()
    times = [reading.at for reading in readings]
    rises, falls = (
        _sums(stream, side, side_steps, times, baseline_ids.tolist(), previous)
        for side, side_steps in zip(("rise", "fall"), steps, strict=True)
    )
    values = amounts if stream.kind == StreamKind.QUALITY else 100 * amounts / frames
    wanted = [
        (one.procedure_id, one.at, baseline.pk, limit_ids[plan.pk, baseline.pk], one.frames, value, rise, fall)
        for (one, baseline, plan), value, rise, fall in zip(held, values.tolist(), rises, falls, strict=True)
    ]
    stored = {row[0]: row for row in stream.points.filter(at__gte=since).order_by().values_list(*STORED)}
    same = {row[0] for row in wanted if _same(row, stored.get(row[0]))}
    fresh = [Point(stream=stream, **dict(zip(STORED, row, strict=True))) for row in wanted if row[0] not in same]
    return Recalculation(stream, list(stored.keys() - same), fresh)


def _readings(stream: Stream, since: datetime) -> list[Reading]:
    subject = subject_of(stream)
    if stream.kind == StreamKind.QUALITY:
        procedures = subject.procedures().filter(exclusion="", started_at__gte=since)
        counts = counts_of(procedures, stream.span, instrument=stream.instrument.key, scorer=stream.scorer)
        return [
            Reading(one.procedure_id, one.started_at, one.unit_id or 0, one.frames, score)
            for one in counts.procedures
            if (score := quality_score(one)) is not None
        ]
    # Not through `counts_of`, which reads five times the columns: a version has tens of thousands of procedures.
    tallies = Tally.objects.filter(span=stream.span, instrument=stream.instrument_id, frames__gt=0).filter(
        procedure__exclusion="", procedure__started_at__gte=since, **subject.lookups("procedure__")
    )
    columns = ("procedure_id", "procedure__started_at", "procedure__deployment__unit", "frames", "flagged_frames")
    return list(map(Reading._make, tallies.order_by("procedure__started_at", "procedure_id").values_list(*columns)))


def _held(
    readings: list[Reading], baselines: list[Baseline], plans: list[Plan]
) -> Iterator[tuple[Reading, Baseline, Plan]]:
    """Each with its unit's newest baseline that ended before it, and the plan of its time or else of that baseline."""
    by_unit = defaultdict(list)
    for baseline in baselines:
        by_unit[baseline.unit_id].append(baseline)
    signed_at, places = [plan.signed_at for plan in plans], {plan.pk: place for place, plan in enumerate(plans)}
    for reading in readings:
        if own := next((one for one in by_unit[reading.unit_id] if one.last_at < reading.at), None):
            plan = plans[max(bisect_right(signed_at, reading.at) - 1, places[own.plan_id])]
            if plan.span == own.span:
                yield reading, own, plan


def _limit_ids(
    stream: Stream, baselines: list[Baseline], used: set[tuple[Plan, Baseline]]
) -> dict[tuple[int, int], int]:
    """By plan and baseline. A version has one limit under a plan, found for all its units' newest baselines."""
    newest = list({baseline.unit_id: baseline for baseline in reversed(baselines)}.values())
    kept = {(limit.plan_id, limit.key): limit for limit in stream.limits.all()}
    shared, found = sorted(baseline.pk for baseline in newest), {}
    for plan, baseline in used:
        key, among, ids = ("", newest, shared) if stream.version_id else (str(baseline.pk), [baseline], [baseline.pk])
        if (plan.pk, key) not in kept or kept[plan.pk, key].baselines != ids:
            figures = _simulate(stream, plan, among) | {"baselines": ids}
            kept[plan.pk, key] = stream.limits.update_or_create(plan=plan, key=key, defaults=figures)[0]
        found[plan.pk, baseline.pk] = kept[plan.pk, key].pk
    return found


def _simulate(stream: Stream, plan: Plan, baselines: list[Baseline]) -> dict[str, object]:
    if stream.kind == StreamKind.QUALITY:
        return dict(level.limits(baselines[0].level, plan.unit_allowance)._asdict())
    if stream.kind == StreamKind.VERSION:
        return dict(cusum.limits([baseline.reference for baseline in baselines], plan.version_allowance)._asdict())
    limits = cusum.limits([baselines[0].reference], plan.unit_allowance)
    return {**limits._asdict(), "to_notice_doubling": cusum.procedures_to_notice(baselines[0].reference, limits)}


def _sums(
    stream: Stream, side: str, steps: Values, times: Sequence[datetime], baseline_ids: list[int], previous: Point | None
) -> list[float]:
    """Page's sum. It starts again after its alert was closed and, for a unit, with a new baseline."""
    kind = sides_of(stream).get(side)
    restarts = subject_of(stream).restarts(kind) if kind else []
    if previous:
        restarts = restarts[bisect_left(restarts, previous.at) :]
    starts = {bisect_right(times, restart) for restart in restarts}
    if stream.unit_id:
        before = [previous.baseline_id if previous else 0, *baseline_ids]
        starts |= {place for place, pk in enumerate(baseline_ids) if pk != before[place]}
    carried, *afresh = np.split(steps, sorted(starts))
    runs = [cumulate(carried, getattr(previous, side) if previous else 0), *map(cumulate, afresh)]
    return [float(total) for total in np.concatenate(runs)]


def _same(wanted: Stored, stored: Stored | None) -> bool:
    """Sums that were carried on from a stored one differ in their last digits."""
    return (
        stored is not None
        and wanted[:-2] == stored[:-2]
        and math.isclose(wanted[-2], stored[-2], abs_tol=1e-7)
        and math.isclose(wanted[-1], stored[-1], abs_tol=1e-7)
    )
