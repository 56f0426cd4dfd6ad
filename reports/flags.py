"""Notices when the records no longer give what a report counted. Procedures after its period do not concern it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Q

from audit import trail
from audit.context import current_reason
from reports.models import CountedProcedure, Draft, Flag, Frozen, Kind, Report
from surveillance.analyses.counts import ProcedureCounts, counts_of
from surveillance.intake.models import Procedure
from surveillance.registry.signals import DeploymentChange

Counted = Mapping[int, tuple[int, list[float | None]]]
"""By procedure id: its version's id, and its counts."""


def counted_as(procedure: ProcedureCounts) -> list[float | None]:
    """Frames, flagged frames, seconds, boxes, then events by length: all of a procedure that a report rests on."""
    tally = procedure.tally
    return [tally.frames, tally.flagged_frames, tally.seconds, tally.boxes, *(tally.events or ())]


def changes(report: Report, only: Sequence[Procedure] = ()) -> dict[int, str]:
    """What is now different, by procedure id."""
    counted = report.counted.filter(procedure__in=only) if only else report.counted.all()
    then = {pk: (version, counts) for pk, version, counts in counted.values_list("procedure", "version", "counts")}
    return _changes(report, then, only)


def changes_since_drafted(draft: Draft) -> dict[int, str]:
    return _changes(draft, {pk: (version, counts) for pk, version, counts in json.loads(bytes(draft.counted))})


def raise_flag(report: Report, found: Mapping[int, str]) -> None:
    if found:
        pk, change = next(iter(found.items()))
        reason = f" Reason: {current_reason()}" if current_reason() else ""
        trail.save(Flag(report=report, cause=f"{Procedure(pk=pk)} {change}.{reason}"), "flagged")


def follow_procedures(procedures: Sequence[Procedure], **kwargs: Any) -> None:
    concerned = Q(pk__in=CountedProcedure.objects.filter(procedure__in=procedures).values("report"))
    if counting := [(one.deployment_id, one.started_at) for one in procedures if one.started_at and not one.exclusion]:
        deployments, starts = map(set, zip(*counting, strict=True))
        ran = Q(reference__deployments__in=deployments) | Q(compared__deployments__in=deployments)
        compared = Report.objects.filter(
            ran, kind=Kind.COMPARISON, first_procedure_at__lte=max(starts), last_procedure_at__gte=min(starts)
        )
        periodic = Report.objects.filter(
            product__versions__deployments__in=deployments, since__lte=max(starts), until__gt=min(starts)
        )
        concerned |= Q(pk__in=compared.values("pk")) | Q(pk__in=periodic.values("pk"))
    for report in Report.objects.filter(concerned, flags=None, superseded_by=None).defer("snapshot"):
        raise_flag(report, changes(report, procedures))


def list_affected_reports(change: DeploymentChange, **kwargs: Any) -> None:
    """Runs after intake has moved the procedures, which is what flags a report."""
    touched = set(Procedure.objects.filter(change.covers()).values_list("pk", flat=True))
    versions = change.version_ids
    about = Q(reference__in=versions) | Q(compared__in=versions) | Q(product__versions__in=versions)
    flagged = Report.objects.filter(pk__in=Flag.objects.values("report"), superseded_by=None)
    for report in flagged.filter(pk__in=Report.objects.filter(about)).defer("snapshot") if touched else ():
        if moved := len(touched & changes(report).keys()):
            change.flagged("Reports", str(report), report.get_absolute_url(), moved)


def _changes(frozen: Frozen, then: Counted, only: Sequence[Procedure] = ()) -> dict[int, str]:
    versions = Q(deployment__version__in=[one for one in (frozen.reference, frozen.compared) if one])
    if frozen.kind in (Kind.PERIODIC, Kind.TREND):
        versions = Q(deployment__version__product=frozen.product)
    procedures = Procedure.objects.filter(versions, exclusion="")
    if frozen.site:
        procedures = procedures.filter(room__site=frozen.site)
    if frozen.since:
        procedures = procedures.filter(started_at__gte=frozen.since, started_at__lt=frozen.until)
    if only:
        procedures = procedures.filter(pk__in=[one.pk for one in only])
    key = frozen.instrument.key if frozen.instrument else None
    now = {
        one.procedure_id: (one.version_id, counted_as(one))
        for one in counts_of(procedures, frozen.span, instrument=key).procedures
        if one.procedure_id in then or _would_count(frozen, one)
    }
    found = dict.fromkeys(then.keys() - now.keys(), "no longer counts")
    found |= dict.fromkeys(now.keys() - then.keys(), "counts now, and did not then")
    for pk in then.keys() & now.keys():
        if then[pk] != now[pk]:
            found[pk] = "has other counts" if then[pk][0] == now[pk][0] else "belongs to the other version"
    return dict(sorted(found.items()))


def _would_count(frozen: Frozen, procedure: ProcedureCounts) -> bool:
    """An upgrade's and an alert's procedures are a fixed sample, which takes in no other."""
    first, last = frozen.first_procedure_at, frozen.last_procedure_at
    if frozen.kind == Kind.COMPARISON:
        return first is not None and last is not None and first <= procedure.started_at <= last
    return frozen.kind == Kind.PERIODIC
