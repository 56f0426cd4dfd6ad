"""Holds a version against the rate that its vendor declares, under the vendor's own definition."""

import math
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.db.models import Avg, Count, F, FilteredRelation, FloatField, Min, Q, QuerySet, Value
from django.db.models.functions import Cast
from django.utils import timezone

from inference.summary import summarize
from surveillance.analyses.models import EVENT_COLUMNS, Span, Tally
from surveillance.analyses.results import measurement_of
from surveillance.intake.models import Procedure
from surveillance.monitoring.models import Alarm, Kind, LongEventCount
from surveillance.monitoring.subjects import Subject
from surveillance.plans.baselines import baseline_in_force
from surveillance.plans.models import Plan
from surveillance.registry.models import SoftwareVersion
from surveillance.stats.declared import FEWEST_PROCEDURES, running_interval
from surveillance.stats.wording import figure

Measure = SoftwareVersion.Measure
UNITS = {
    Measure.FPD_PERCENT.value: "% of frames",
    Measure.EVENTS_PER_PROCEDURE.value: " events a procedure",
    Measure.EVENTS_PER_MINUTE.value: " events a minute",
}
# No new baseline answers a declared rate, so without a rest one lasting excess would alert again within days.
REST = timedelta(days=90)


@dataclass(frozen=True)
class DeclaredCheck:
    """It holds nothing about any single procedure."""

    definition: str
    procedures: int
    mean: float | None
    interval: tuple[float, float] | None
    over: bool
    summary: str


def definition_of(version: SoftwareVersion) -> str:
    shortest_s = version.declared_shortest_event_s
    events = f", in events of at least {shortest_s:g} s" if shortest_s else ""
    span = version.get_declared_span_display().lower()
    return f"{version.declared_rate:g}{UNITS[version.declared_measure]} over the {span}{events}"


def span_of(version: SoftwareVersion) -> Span:
    return Span.WITHDRAWAL if version.declared_span == SoftwareVersion.Span.WITHDRAWAL else Span.WHOLE


def check(version: SoftwareVersion, procedures: QuerySet[Procedure], alpha: float = 0.05) -> DeclaredCheck | None:
    """On those of `procedures` that count, by the instrument of the latest. None where no rate is declared."""
    if version.declared_rate is None:
        return None
    _count_long_events(version, procedures)
    rate = F("rate")
    found = _rated(version, procedures).aggregate(n=Count("pk"), mean=Avg(rate), square=Avg(rate * rate))
    n, mean, definition = found["n"], found["mean"], definition_of(version)
    sd = math.sqrt(max(found["square"] - mean**2, 0) * n / (n - 1)) if n > 1 else 0
    interval = running_interval(n, mean, sd, alpha)
    if interval is None:
        summary = f"That takes {FEWEST_PROCEDURES} procedures measured in this way to check, and there are {n}."
        return DeclaredCheck(definition, n, mean, None, False, f"The vendor declares {definition}. {summary}")
    over = interval[0] > version.declared_rate
    summary = (
        f"The vendor declares {definition}. Measured in that way, {n:,} procedures give {figure(mean)}"
        f"{UNITS[version.declared_measure]}, with a {100 * (1 - alpha):g}% interval of {figure(interval[0])} to"
        f" {figure(interval[1])}, which {'lies' if over else 'does not lie'} wholly over the declared rate."
    )
    return DeclaredCheck(definition, n, mean, interval, over, summary)


def appraise(subject: Subject, plan: Plan) -> tuple[DeclaredCheck | None, Alarm | None]:
    """The check on all a version's procedures at a site, and any alarm that is due, unsaved."""
    version, procedures = SoftwareVersion.objects.get(pk=subject.version_id or 0), subject.procedures()
    if version.declared_rate is None:
        return None, None
    found = whole = check(version, procedures, plan.alpha)
    answered = subject.alarms(Kind.DECLARED).filter(definition=definition_of(version)).exclude(restart_after=None)
    if subject.live_alarm(Kind.DECLARED) or answered.filter(alert__closed_at__gt=timezone.now() - REST).exists():
        return whole, None
    if last := answered.last():
        procedures = procedures.filter(started_at__gt=last.restart_after)
        found = check(version, procedures, plan.alpha)
    return whole, _alarm(subject, plan, version, procedures, found) if found and found.over else None


def _alarm(
    subject: Subject, plan: Plan, version: SoftwareVersion, procedures: QuerySet[Procedure], found: DeclaredCheck
) -> Alarm:
    tallies = _rated(version, procedures)
    last = tallies.select_related("procedure__deployment").latest("procedure__started_at").procedure
    return Alarm(
        kind=Kind.DECLARED,
        version=version,
        plan=plan,
        baseline=baseline_in_force(last.deployment.unit_id, subject.site_id) if last.deployment else None,
        procedure=last,
        at=last.started_at or timezone.now(),
        began_at=tallies.aggregate(first=Min("procedure__started_at"))["first"],
        finding=found.summary,
        definition=found.definition,
    )


def _tallies(version: SoftwareVersion, procedures: QuerySet[Procedure]) -> QuerySet[Tally]:
    counted = procedures.filter(exclusion="", deployment__version=version)
    tallies = Tally.objects.filter(procedure__in=counted.values("pk"), span=span_of(version), frames__gt=0)
    latest = tallies.filter(current=True).order_by("-procedure__started_at").values_list("instrument", flat=True)
    return tallies.filter(instrument=latest.first() or 0)


def _column(version: SoftwareVersion) -> str | None:
    """Of a tally, where it holds the count that the vendor means."""
    if version.declared_measure == Measure.FPD_PERCENT:
        return None if version.declared_shortest_event_s else "flagged_frames"
    return EVENT_COLUMNS.get(version.declared_shortest_event_s)


def _rated(version: SoftwareVersion, procedures: QuerySet[Procedure]) -> QuerySet[Tally]:
    tallies, column = _tallies(version, procedures), _column(version)
    if column is None:
        own = Q(long_event_counts__shortest_s=version.declared_shortest_event_s)
        tallies = tallies.annotate(long=FilteredRelation("long_event_counts", condition=own))
        column = "long__flagged_frames" if version.declared_measure == Measure.FPD_PERCENT else "long__events"
    per = {Measure.FPD_PERCENT.value: F("frames") / 100.0, Measure.EVENTS_PER_MINUTE.value: F("seconds") / 60.0}
    rate = Cast(column, FloatField()) / per.get(version.declared_measure, Value(1.0))
    return tallies.filter(**{f"{column}__isnull": False}).annotate(rate=Cast(rate, FloatField()))


def _count_long_events(version: SoftwareVersion, procedures: QuerySet[Procedure]) -> None:
    """From the results by frame, where no column of a tally fits the definition. Imported counts have none."""
    if _column(version):
        return
    shortest_s = version.declared_shortest_event_s
    uncounted = _tallies(version, procedures).exclude(long_event_counts__shortest_s=shortest_s).exclude(analysis=None)
    for pk in list(uncounted.values_list("pk", flat=True)):
        tally = Tally.objects.select_related("analysis").filter(pk=pk).first()
        if tally and tally.analysis:
            draws = tally.switched_off_frames is not None
            summary = summarize(measurement_of(tally.analysis), tally.start_s, tally.end_s, draws_graphics=draws)
            events = [event for event in summary.events if event.duration_s >= shortest_s]
            inside = np.zeros(summary.frames, bool)
            for event in events:
                inside[event.first_frame : event.last_frame + 1] = True
            counts = {"events": len(events), "flagged_frames": int(inside[np.unique(summary.boxes["frame"])].sum())}
            LongEventCount.objects.get_or_create(tally=tally, shortest_s=shortest_s, defaults=counts)
