"""Brings the monitors up to date with what has changed. It may run twice, at once, or die anywhere."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from functools import partial

from django.db.models import Min, Q

from surveillance.intake.models import Procedure
from surveillance.monitoring import declared, evidence, overlay, raising, revisions, shifts, streams, watches
from surveillance.monitoring.models import Alarm, Pending, Point, Stream
from surveillance.monitoring.subjects import EVER, Subject
from surveillance.plans.models import Plan
from surveillance.plans.plans import plan_or_default
from surveillance.registry.models import Deployment

BATCH = 5000
EARLIER_CROSSING = "With the procedures now on record, the sum also crosses its limit before this alert's onset."


def catch_up() -> None:
    """A site whose update fails keeps its changes for the next try, and holds up no other."""
    last, failures = 0, dict[int, Exception]()
    while changes := list(Pending.objects.filter(pk__gt=last).order_by("id")[:BATCH]):
        stale, last = _stale(changes), changes[-1].pk
        for site_id in set(Plan.objects.values_list("site", flat=True)) & {subject.site_id for subject in stale}:
            try:
                _update(site_id, {subject: since for subject, since in stale.items() if subject.site_id == site_id})
            except Exception as error:
                failures[site_id] = error
        failed = Q(site__in=failures) | Q(procedure__room__site__in=failures)
        failed |= Q(procedure__points__stream__site__in=failures)
        Pending.objects.filter(pk__in=[change.pk for change in changes]).exclude(failed).delete()
    if failures:
        raise ExceptionGroup(f"The monitors of sites {sorted(failures)} were not updated", list(failures.values()))


def _update(site_id: int, stale: dict[Subject, datetime]) -> None:
    # Units first: where a unit and its version cross together, the alert names the unit.
    for subject in sorted(stale, key=lambda subject: subject.unit_id is None):
        prepare = _prepare_unit if subject.unit_id else _prepare_version
        revisions.apply(site_id, partial(prepare, subject, stale[subject]))
    about = Q(unit__in={one.unit_id for one in stale}) | Q(unit=None, version__in={one.version_id for one in stale})
    live = Alarm.objects.filter(about, restart_after=None, alert__site=site_id)
    for alert_id in set(live.values_list("alert", flat=True)):
        revisions.apply(site_id, partial(evidence.prepare, alert_id))
    if EVER in stale.values():
        revisions.apply(site_id, lambda: partial(streams.forget_strays, site_id))


def _stale(changes: Sequence[Pending]) -> dict[Subject, datetime]:
    """What must be worked out again, and from when: where the procedures are now, and where they were charted."""
    ids = {change.procedure_id for change in changes if change.procedure_id}
    placed = Procedure.objects.filter(pk__in=ids).exclude(deployment=None).order_by()
    charted = Point.objects.filter(procedure__in=ids).order_by()
    places = {(change.site_id, change.unit_id) for change in changes if change.site_id}
    ran = Deployment.objects.filter(unit__in={unit for _, unit in places}).values_list("room__site", "unit", "version")
    rows = [
        *placed.values_list("room__site", "deployment__unit", "deployment__version").annotate(since=Min("started_at")),
        *charted.values_list("stream__site", "stream__unit", "stream__version").annotate(since=Min("at")),
        *((site, unit, None, EVER) for site, unit in places),
        *((site, None, version, EVER) for site, unit, version in ran if (site, unit) in places),
    ]
    stale: dict[Subject, datetime] = {}
    for site, unit, version, since in rows:
        for subject in [Subject(site, unit_id=unit)] * bool(unit) + [Subject(site, version_id=version)] * bool(version):
            stale[subject] = min(since, stale.get(subject, since))
    return stale


def _prepare_unit(subject: Subject, since: datetime) -> revisions.Write:
    plan = plan_or_default(subject.site_id)
    recalculations = list(streams.recalculate(subject, since))
    watch, alarms = watches.appraise(subject, plan), list(overlay.alarms_on(subject, plan, since))

    def write() -> None:
        _store(recalculations, since)
        for alarm in alarms:
            raising.sound(subject.site_id, alarm)
        if watch:
            watches.store(watch)

    return write


def _prepare_version(subject: Subject, since: datetime) -> revisions.Write:
    recalculations = list(streams.recalculate(subject, since))
    check, alarm = declared.appraise(subject, plan_or_default(subject.site_id))

    def write() -> None:
        _store(recalculations, since)
        Stream.objects.filter(**vars(subject)).update(declared=asdict(check) if check else {})
        if alarm:
            raising.sound(subject.site_id, alarm)

    return write


def _store(recalculations: list[streams.Recalculation], since: datetime) -> None:
    for recalculation in recalculations:
        recalculation.store()
        for alarm in shifts.alarms_on(recalculation.stream, since):
            raising.sound(recalculation.stream.site_id, alarm)
        for alarm in shifts.overlooked(recalculation.stream, since):
            raising.remark(alarm.alert, "earlier crossing", EARLIER_CROSSING, flag=True)
