"""What an investigator looks at beside an alert's figures: what else changed, the causes, and the worst events."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import fmean

from django.db.models import F, Q, QuerySet, Subquery

from inference.measurement import FPS
from surveillance.analyses.models import Event, Tally
from surveillance.intake.models import Procedure
from surveillance.monitoring.drawings import change_in
from surveillance.monitoring.models import Alert
from surveillance.plans.models import BaselineProcedure
from surveillance.registry.models import Deployment
from surveillance.review.causes import changes_between
from surveillance.stats.causes import CauseChanges

# An onset is an estimate, and a unit may stand idle after a change.
LEAD_TIME = timedelta(days=21)
MOST_CHANGES = 12
WORST = 6


@dataclass(frozen=True)
class Change:
    at: datetime
    text: str
    url: str


@dataclass(frozen=True)
class Contrast:
    what: str
    baseline: str
    since: str


@dataclass(frozen=True)
class WorstEvent:
    procedure: int
    event: int
    fpd_percent: float
    duration_s: float


def baseline_procedures(alert: Alert) -> QuerySet[Procedure]:
    """Those that its size is measured against."""
    signed = BaselineProcedure.objects.filter(baseline__in=alert.evidence.get("baselines", []))
    return Procedure.objects.filter(pk__in=signed.values("procedure"), exclusion="")


def procedures_since(alert: Alert) -> QuerySet[Procedure]:
    """Those that count from its onset on, as far as it holds them."""
    return Procedure.objects.filter(
        pk__in=alert.members.values("procedure"), started_at__gte=alert.began_at, exclusion=""
    )


def changes_near(alert: Alert) -> list[Change]:
    """On record, from shortly before its onset to its last alarm."""
    alarms = list(alert.alarms.values_list("unit", "at"))
    near = (alert.began_at - LEAD_TIME, max(at for _, at in alarms))
    concerned = Q(unit__in=[unit for unit, _ in alarms if unit])
    if any(unit is None for unit, _ in alarms):
        concerned |= Q(version=alert.version_id)
    here = Deployment.objects.filter(concerned, room__site=alert.site_id, started_at__range=near)
    started = list(here.named()[:MOST_CHANGES])
    earlier = Deployment.objects.filter(unit__in=[one.unit_id for one in started], ended_at__lte=near[1])
    found = []
    for one in started:
        before = next((d for d in earlier if d.unit_id == one.unit_id and d.started_at < one.started_at), None)
        found.append(Change(one.started_at, f"{one.unit}: {change_in(before, one)}", one.get_absolute_url()))
    for plan in alert.site.plans.filter(signed_at__range=near, number__gt=1)[:MOST_CHANGES]:
        found.append(Change(plan.signed_at, f"Plan {plan.number} was signed", plan.get_absolute_url()))
    others = alert.site.alerts.filter(began_at__range=near).exclude(pk=alert.pk).only("site", "title", "began_at")
    for other in others[:MOST_CHANGES]:
        found.append(Change(other.began_at, f"{other}. {other.title}", other.get_absolute_url()))
    return sorted(found, key=lambda change: change.at)


def contrasts(alert: Alert) -> list[Contrast]:
    """The mix of procedures, in the baseline and since the onset. Empty for an alert that is about no baseline."""
    columns = ("duration_s", "bowel_prep", "endoscopist")
    before, after = (list(side(alert).values_list(*columns)) for side in (baseline_procedures, procedures_since))
    if not (before and after):
        return []

    def mean(values: list[float], unit: str) -> str:
        return f"{fmean(values):.1f}{unit}" if values else "Not recorded"

    known, named = {row[2] for row in before} - {""}, [row[2] for row in after if row[2]]
    newcomers = f"{len(set(named))}; {sum(name not in known for name in named)} procedures by newcomers"
    return [
        Contrast("Procedures", f"{len(before):,}", f"{len(after):,}"),
        Contrast("Mean length", *(mean([row[0] / 60 for row in side], " minutes") for side in (before, after))),
        Contrast(
            "Mean Boston score", *(mean([row[1] for row in side if row[1] is not None], "") for side in (before, after))
        ),
        Contrast("Endoscopists", str(len(known) or "Not recorded"), newcomers if named else "Not recorded"),
    ]


def causes(alert: Alert) -> CauseChanges | None:
    return changes_between(
        baseline_procedures(alert), procedures_since(alert), ("the baseline", "the procedures since")
    )


def worst_events(alert: Alert) -> list[WorstEvent]:
    """The longest event of each of the procedures with the highest FPD, where the video is still kept."""
    tallies = Tally.objects.filter(
        procedure__in=alert.members.values("procedure"),
        procedure__video__erased_at=None,
        analysis__isnull=False,
        current=True,
        span=Subquery(alert.members.values("span")[:1]),
        flagged_frames__gt=0,
    )
    worst = list(tallies.order_by((1.0 * F("flagged_frames") / F("frames")).desc())[:WORST])
    candidates = Event.objects.filter(analysis__in=[tally.analysis_id for tally in worst])
    events = list(candidates.values_list("analysis", "key_frame", "first_frame", "last_frame", "pk"))
    found = []
    for tally in worst:
        first, last = (tally.start_s or 0) * FPS, (tally.end_s or math.inf) * FPS
        own = [
            (b - a + 1, pk)
            for analysis, key, a, b, pk in events
            if analysis == tally.analysis_id and first <= key < last
        ]
        if own:
            frames, pk = max(own)
            found.append(WorstEvent(tally.procedure_id, pk, tally.fpd_percent or 0, frames / FPS))
    return found
