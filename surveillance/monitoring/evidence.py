"""What an alert shows, kept up with the records until it is closed: its procedures, size, onset and chart."""

from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from statistics import fmean
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from surveillance.analyses import active
from surveillance.analyses.counts import ProcedureCounts, counts_of
from surveillance.analyses.models import Scorer, Span, Tally
from surveillance.intake.models import HoldKind, Procedure
from surveillance.intake.retention import place_hold
from surveillance.monitoring import declared, drawings, raising, revisions, shifts
from surveillance.monitoring.models import Alarm, Alert, AlertProcedure, AlertState, Kind, Point, Stream
from surveillance.monitoring.streams import sides_of
from surveillance.monitoring.subjects import EVER, Subject
from surveillance.plans.grounds import grounds_of
from surveillance.plans.models import Baseline, BaselineProcedure
from surveillance.stats import groups
from surveillance.stats.ratio import ratio_interval
from surveillance.stats.regression import allow_for_quality
from surveillance.stats.wording import figure, quality_sentence

# From the onset. More add little to an estimate, and each keeps a video from being purged.
MOST_PROCEDURES = 200
MOST_BASELINES = 10
LEAD_IN = 40
CONFIDENCE = 0.95


@dataclass
class Findings:
    summary: str
    began_at: datetime
    evidence: dict[str, Any] = field(default_factory=dict)
    chart: dict[str, Any] = field(default_factory=dict)
    gone: str = ""
    """Why the records, as they now stand, would not raise the alarm."""


def prepare(alert_id: int) -> revisions.Write:
    alert = Alert.objects.select_related("site").get(pk=alert_id)
    if alert.state == AlertState.CLOSED:
        return lambda: None
    alarms = list(alert.alarms.select_related("stream__instrument", "alert", "version"))
    lead = leading(alarms)
    findings = _of_stream(lead, lead.stream) if lead.stream else _of_check(lead)
    members = _new_members(alert, lead, findings.began_at)

    def write() -> None:
        figures = {name: getattr(findings, name) for name in ("summary", "began_at", "evidence", "chart")}
        Alert.objects.filter(pk=alert_id).update(**figures)
        for member in members:
            with suppress(ValidationError):  # It came as counts alone, or its video is gone.
                member.hold = place_hold(member.procedure, HoldKind.ALERT, f"{alert} is open")
            member.save()
        if findings.gone:
            raising.remark(alert, f"gone {lead.pk}", findings.gone, flag=True)

    return write


def leading(alarms: list[Alarm]) -> Alarm:
    """The one that speaks for the alert: the first or, once several units show the change, their version's."""
    alike = [alarm for alarm in alarms if alarm.kind == alarms[0].alert.kind]
    across = [alarm for alarm in alike if alarm.unit_id is None]
    return across[0] if across and len({alarm.unit_id for alarm in alike} - {None}) > 1 else alike[0]


def _of_check(alarm: Alarm) -> Findings:
    findings, version = Findings(alarm.finding, alarm.began_at), alarm.version
    if alarm.kind == Kind.DECLARED:
        procedures = Subject.of(alarm).procedures().filter(started_at__gte=alarm.began_at)
        if now := declared.check(version, procedures, alarm.plan.alpha):
            findings.summary, findings.evidence = now.summary, {"declared": asdict(now)}
        if not (now and now.over):
            findings.gone = "As the records now stand, the interval no longer lies wholly over a declared rate."
    return findings


def _of_stream(alarm: Alarm, stream: Stream) -> Findings:
    findings = Findings(alarm.finding, alarm.began_at)
    if side := next((side for side, kind in sides_of(stream).items() if kind == alarm.kind), None):
        crossing = shifts.first_crossing(stream, side, EVER)
        if crossing is None:
            return _without_crossing(alarm)
        findings.began_at = shifts.onset(stream, side, crossing)
        points = _shifted(stream, side, findings.began_at, crossing)
        if points:
            sized = _quality_size if alarm.kind == Kind.QUALITY else _size
            findings.summary, findings.evidence = sized(stream, points)
    earlier = stream.points.filter(at__lt=findings.began_at).reverse().values_list("at", flat=True)[:LEAD_IN]
    shown = stream.points.filter(at__gte=min(earlier, default=findings.began_at))[: drawings.MOST_MARKS]
    findings.chart = asdict(drawings.drawing_of(stream, shown, findings.began_at))
    return findings


def _without_crossing(alarm: Alarm) -> Findings:
    """What it last showed stays, for the person who closes it."""
    alert = alarm.alert
    gone = (
        "With the records and baselines as they now stand, the sum no longer crosses its limit."
        " The figures and the chart here are from before that."
    )
    return Findings(alert.summary, alert.began_at, alert.evidence, alert.chart, gone)


def _shifted(stream: Stream, side: str, began_at: datetime, crossing: Point) -> list[Point]:
    """From the onset to where the sum peaks. If the rate has come back since, those procedures would hide its size."""
    points = stream.points.filter(at__gte=began_at)
    points = points.filter(baseline=crossing.baseline_id) if stream.unit_id else points
    run = list(points[:MOST_PROCEDURES])
    peak = max(range(len(run)), key=lambda place: getattr(run[place], side), default=0)
    return run[: peak + 1]


def _size(stream: Stream, points: list[Point]) -> tuple[str, dict[str, Any]]:
    """Each unit's frames are weighed by its own baseline's rate, so that unlike units do not pass for a change."""
    busiest = dict(Counter(point.baseline_id for point in points).most_common(MOST_BASELINES))
    rates = {pk: baseline.reference.rate for pk, baseline in Baseline.objects.in_bulk(busiest).items()}
    usual = fmean(list(map(rates.__getitem__, busiest)), list(busiest.values()))
    signed = BaselineProcedure.objects.filter(baseline__in=busiest)
    before, after = (
        groups.Group(name, tuple(_weighed(one, rates[of[one.procedure_id]] / usual) for one in _counts(stream, of)))
        for name, of in (
            ("the baseline", dict(signed.values_list("procedure", "baseline"))),
            ("since", {point.procedure_id: point.baseline_id for point in points if point.baseline_id in busiest}),
        )
    )
    n = len(after.tallies)
    mean, interval = fmean(after.fpd_percents or [0]), ratio_interval(before, after, CONFIDENCE)
    usual_percent = fmean(before.fpd_percents or [0]) or 100 * usual
    ratio, allowance = mean / usual_percent, allow_for_quality(before, after) if interval else None
    reach = f"{CONFIDENCE:.0%} interval {figure(interval[0])} to {figure(interval[1])}" if interval else "no interval"
    summary = (
        f"Over {n} procedure{'s' * (n != 1)}, the mean FPD was {figure(mean)}% against {figure(usual_percent)}% in the"
        f" baseline{'s' * (len(busiest) > 1)}: a ratio of {figure(ratio)} ({reach})."
    )
    return summary, {
        "n": n,
        "fpd_percent": mean,
        "baseline_fpd_percent": usual_percent,
        "ratio": ratio,
        "ratio_ci": interval,
        "quality": allowance and asdict(allowance) | {"summary": quality_sentence(allowance)},
        "scorer": _validation(active.scorer_key()) if allowance else "",
        "baselines": sorted(busiest),
    }


def _counts(stream: Stream, procedure_ids: dict[int, int]) -> tuple[ProcedureCounts, ...]:
    procedures = Procedure.objects.filter(pk__in=procedure_ids)
    return counts_of(procedures, stream.span, instrument=stream.instrument.key).procedures


def _weighed(procedure: ProcedureCounts, weight: float) -> groups.Tally:
    return replace(procedure.tally, frames=max(1, round(procedure.frames * weight)))


def _quality_size(stream: Stream, points: list[Point]) -> tuple[str, dict[str, Any]]:
    from statsmodels.stats.weightstats import CompareMeans

    baseline, scores = points[0].baseline, [point.value for point in points]
    signed = Procedure.objects.filter(pk__in=baseline.members.values("procedure"))
    before = drawings.quality_scores(stream, signed)
    n, mean, usual = len(scores), fmean(scores), baseline.level.mean
    spread = n > 1 and len(before) > 1 and len({*scores}) + len({*before}) > 2
    interval = (
        CompareMeans.from_data(scores, before).tconfint_diff(1 - CONFIDENCE, usevar="unequal") if spread else None
    )
    reach = f"{CONFIDENCE:.0%} interval {interval[0]:.2f} to {interval[1]:.2f}" if interval else "no interval"
    summary = (
        f"Over {n} procedure{'s' * (n != 1)}, the mean quality score was {mean:.2f} of 5 against {usual:.2f} in the"
        f" baseline: a change of {mean - usual:.2f} ({reach})."
    )
    ends = interval and [float(end) for end in interval]
    figures = {"n": n, "score": mean, "baseline_score": usual, "change_ci": ends}
    return summary, figures | {"scorer": _validation(stream.scorer), "baselines": [baseline.pk]}


def _validation(scorer_key: str) -> str:
    """What the quality scorer was and was not validated on, which goes wherever its figures do."""
    return Scorer.objects.get(key=scorer_key).validation


def _new_members(alert: Alert, lead: Alarm, began_at: datetime) -> list[AlertProcedure]:
    """The procedures from the onset on that it does not hold yet."""
    tallies: QuerySet[Tally] = Tally.objects.filter(
        procedure__started_at__gte=began_at, **Subject.of(lead).lookups("procedure__")
    )
    if lead.stream:
        tallies = tallies.filter(span=lead.stream.span, instrument=lead.stream.instrument_id)
        tallies = tallies.filter(procedure__points__stream=lead.stream, procedure__points__at__gte=began_at)
    elif lead.kind == Kind.DECLARED:
        tallies = tallies.filter(span=declared.span_of(lead.version), current=True, procedure__exclusion="")
    else:
        tallies = tallies.filter(span=Span.WHOLE, current=True, procedure__started_at__lte=lead.at)
    first = tallies.order_by("procedure__started_at", "procedure_id").values_list("procedure", "span", "instrument")
    known = set(alert.members.values_list("procedure", flat=True))
    wanted = [row for row in first[:MOST_PROCEDURES] if row[0] not in known and lead.kind != Kind.NO_DATA]
    return [
        AlertProcedure(alert=alert, procedure_id=pk, span=span, instrument_id=instrument, grounds=grounds)
        for span, instrument in {row[1:] for row in wanted}
        for pk, grounds in grounds_of(
            (row[0] for row in wanted if row[1:] == (span, instrument)), span, instrument
        ).items()
    ]
