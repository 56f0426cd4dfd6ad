"""Notices when the records no longer give what a report counted. Procedures after its period do not concern it."""

from datetime import timedelta
from typing import Any

from django.db.models import Q

from audit import trail
from audit.context import current_reason
from reports.models import CountedProcedure, Flag, Report
from surveillance.analyses.counts import ProcedureCounts
from surveillance.analyses.models import Tally
from surveillance.drift.versions import tally_of
from surveillance.intake.models import Procedure
from surveillance.registry.signals import DeploymentChange, Effect


def counted_as(procedure: ProcedureCounts) -> list[float | None]:
    """Frames, flagged frames, seconds, boxes, then events by length: all of a procedure that a report rests on."""
    tally = tally_of(procedure)
    return [tally.frames, tally.flagged_frames, tally.seconds, tally.boxes, *(tally.events or ())]


def changes(report: Report, only: Procedure | None = None) -> dict[int, str]:
    """What is now different, by procedure id."""
    counted = report.counted.filter(procedure=only) if only else report.counted.all()
    then = {pk: (version, counts) for pk, version, counts in counted.values_list("procedure", "version", "counts")}
    since = only.started_at if only else None
    until = since + timedelta(microseconds=1) if since else None
    now = {
        one.procedure_id: (version.pk, counted_as(one))
        for version in report.selection.versions
        for one in report.selection.counts_of(version, since, until).procedures
        if (only is None or one.procedure_id == only.pk) and (one.procedure_id in then or _in_period(report, one))
    }
    found = dict.fromkeys(then.keys() - now.keys(), "no longer counts")
    found |= dict.fromkeys(now.keys() - then.keys(), "counts now, and did not then")
    for pk in then.keys() & now.keys():
        if then[pk] != now[pk]:
            found[pk] = "has other counts" if then[pk][0] == now[pk][0] else "belongs to the other version"
    return dict(sorted(found.items()))


def follow_procedure(instance: Procedure, raw: bool = False, **kwargs: Any) -> None:
    if raw:
        return
    concerned = Q(pk__in=CountedProcedure.objects.filter(procedure=instance).values("report"))
    if not instance.exclusion:
        ran = Q(reference__deployments=instance.deployment_id) | Q(compared__deployments=instance.deployment_id)
        concerned |= ran & Q(first_procedure_at__lte=instance.started_at, last_procedure_at__gte=instance.started_at)
    for report in Report.objects.filter(pk__in=Report.objects.filter(concerned, flags=None)).defer("snapshot"):
        if change := changes(report, instance).get(instance.pk):
            reason = f" Reason: {current_reason()}" if current_reason() else ""
            trail.save(Flag(report=report, cause=f"{instance} {change}.{reason}"), "flagged")


def follow_tally(instance: Tally, raw: bool = False, **kwargs: Any) -> None:
    if not raw:
        follow_procedure(instance.procedure)


def list_affected_reports(change: DeploymentChange, **kwargs: Any) -> None:
    """Runs after intake has moved the procedures, which is what flags a report."""
    if not change.windows:
        return
    inside = Q()
    for window in change.windows:
        ends = Q(started_at__lt=window.end) if window.end else Q()
        inside |= Q(room=window.room_id, started_at__gte=window.start) & ends
    touched = set(Procedure.objects.filter(inside).values_list("pk", flat=True))
    about = Q(reference__in=change.version_ids) | Q(compared__in=change.version_ids)
    for report in Report.objects.filter(about, pk__in=Flag.objects.values("report")) if touched else ():
        if moved := len(touched & changes(report).keys()):
            detail = f"{moved} of its procedures {'changes' if moved == 1 else 'change'}"
            change.effects.append(Effect("Reports that are flagged", str(report), report.get_absolute_url(), detail))


def _in_period(report: Report, procedure: ProcedureCounts) -> bool:
    first, last = report.first_procedure_at, report.last_procedure_at
    return first is not None and last is not None and first <= procedure.started_at <= last
