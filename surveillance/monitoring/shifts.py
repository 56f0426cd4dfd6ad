"""Reads alarms off a stream's stored points: a sum over its limit, or an improbable run of zeros."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Least

from surveillance.monitoring.models import Alarm, Kind, Point, Stream, StreamKind
from surveillance.monitoring.streams import sides_of, subject_of
from surveillance.monitoring.subjects import EVER
from surveillance.stats.zeros import improbable_run


def alarms_on(stream: Stream, since: datetime) -> Iterator[Alarm]:
    """Unsaved. Zeros come first, since they also make a fall, and say more."""
    subject = subject_of(stream)
    if stream.kind == StreamKind.UNIT and not subject.live_alarm(Kind.ZEROS) and (alarm := _zeros(stream, since)):
        yield alarm
    for side, kind in sides_of(stream).items():
        if not subject.live_alarm(kind) and (point := first_crossing(stream, side, since)):
            finding = (
                f"The sum for a {side} reached {getattr(point, side):.1f},"
                f" over its limit of {getattr(point.limit, side):.1f}."
            )
            yield _alarm(stream, kind, point, onset(stream, side, point), finding)


def first_crossing(stream: Stream, side: str, since: datetime) -> Point | None:
    """The first point over the limit, of those that no closed alert has dealt with."""
    return _over(_unanswered(stream, sides_of(stream)[side]), side).filter(at__gte=since).first()


def overlooked(stream: Stream, since: datetime) -> Iterator[Alarm]:
    """The alarms of closed alerts before whose onset late or corrected procedures now make the sum cross."""
    for side, kind in sides_of(stream).items():
        closed = subject_of(stream).alarms(kind).exclude(restart_after=None).order_by("restart_after")
        answered = EVER
        for alarm in closed.annotate(onset=Least("began_at", "alert__began_at")):
            before = stream.points.filter(at__gt=answered, at__gte=since, at__lt=alarm.onset)
            if since < alarm.onset and _over(before, side).exists():
                yield alarm
            answered = alarm.restart_after or answered


def onset(stream: Stream, side: str, crossing: Point) -> datetime:
    """The likeliest first changed procedure is the one after the sum last stood at zero."""
    leading = _unanswered(stream, sides_of(stream)[side]).filter(at__lte=crossing.at)
    afresh = Q(**{f"{side}__lte": 0}) | (~Q(baseline=crossing.baseline_id) if stream.unit_id else Q())
    last_zero = leading.filter(afresh).last()
    return ((leading.filter(at__gt=last_zero.at) if last_zero else leading).first() or crossing).at


def _over(points: QuerySet[Point], side: str) -> QuerySet[Point]:
    return points.filter(**{f"{side}__gt": F(f"limit__{side}")})


def _unanswered(stream: Stream, kind: Kind) -> QuerySet[Point]:
    return stream.points.filter(at__gt=subject_of(stream).last_restart(kind))


def _zeros(stream: Stream, since: datetime) -> Alarm | None:
    points = _unanswered(stream, Kind.ZEROS)
    last_box = points.filter(at__lt=since, value__gt=0).last()
    points = points.filter(at__gt=last_box.at) if last_box else points
    if not points.filter(value=0).exists():
        return None
    rows = points.values_list("pk", "at", "limit_id", "value")
    lengths: dict[int, int | None] = {}
    for run in (list(run) for zero, run in groupby(rows, lambda row: row[3] == 0) if zero):
        for length, (pk, _, limit_id, _) in enumerate(run, 1):
            if limit_id not in lengths:
                point = points.get(pk=pk)
                lengths[limit_id] = improbable_run(point.baseline.reference, point.limit.plan.unit_allowance)
            if (needed := lengths[limit_id]) and length >= needed:
                point = points.get(pk=pk)
                reference = point.baseline.reference
                finding = (
                    f"{length} procedures in a row had no box at all."
                    f" In the baseline, {reference.zeros} of {reference.procedures} had none."
                )
                return _alarm(stream, Kind.ZEROS, point, run[0][1], finding)
    return None


def _alarm(stream: Stream, kind: Kind, point: Point, began_at: datetime, finding: str) -> Alarm:
    deployment = point.procedure.deployment
    return Alarm(
        kind=kind,
        unit_id=stream.unit_id,
        version_id=stream.version_id or (deployment.version_id if deployment else point.baseline.version_id),
        stream=stream,
        plan=point.limit.plan,
        baseline=point.baseline,
        procedure=point.procedure,
        at=point.at,
        began_at=began_at,
        finding=finding,
    )
