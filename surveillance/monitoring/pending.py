"""Writes down, inside a change's own transaction, that the monitors must follow it."""

import threading
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from surveillance.intake.models import Procedure
from surveillance.monitoring.models import LongEventCount, Pending
from surveillance.plans.models import Baseline, Plan
from surveillance.registry.models import Deployment, Site, SoftwareVersion
from surveillance.registry.signals import DeploymentChange

_thread = threading.local()


def note_procedures(procedures: Sequence[Procedure], **kwargs: Any) -> None:
    LongEventCount.objects.filter(tally__procedure__in=procedures).delete()
    if Plan.objects.exists():
        _note([Pending(procedure=procedure) for procedure in procedures])


def note_site(site: Site | int) -> None:
    """Has everything at the site worked out afresh."""
    _note_deployments(Deployment.objects.filter(room__site=site))


def note_units(places: Iterable[tuple[int, int]]) -> None:
    """By site and unit."""
    _note([Pending(site_id=site, unit_id=unit) for site, unit in places])


def note_plan(plan: Plan, **kwargs: Any) -> None:
    note_site(plan.site_id)


def note_baseline(baseline: Baseline, **kwargs: Any) -> None:
    note_units([(baseline.site_id, baseline.unit_id)])


def note_deployments(change: DeploymentChange, **kwargs: Any) -> None:
    _note_deployments(Deployment.objects.filter(unit__in=change.unit_ids))


def note_version(instance: SoftwareVersion, raw: bool, **kwargs: Any) -> None:
    """Its declared rate may have changed."""
    if not raw:
        _note_deployments(instance.deployments.all())


def _note_deployments(deployments: QuerySet[Deployment]) -> None:
    planned = deployments.filter(room__site__in=Plan.objects.values("site"))
    note_units(planned.order_by().values_list("room__site", "unit").distinct())


def _note(changes: list[Pending]) -> None:
    if Pending.objects.bulk_create(changes):
        _thread.has_news = True
        # Only a hint: if the broker is down, the sweep finds the rows.
        transaction.on_commit(_wake_a_worker, robust=True)


def _wake_a_worker() -> None:
    """Once for a transaction, however many procedures it changed."""
    from surveillance.monitoring.tasks import update_monitors

    if _thread.has_news:
        _thread.has_news = False
        update_monitors.delay()
