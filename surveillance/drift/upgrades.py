"""Opens a comparison for each change of version in the deployments, and keeps it in line with their corrections."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from itertools import pairwise
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from audit import trail
from surveillance.drift.models import Decision, Upgrade
from surveillance.intake.models import Procedure
from surveillance.plans.plans import plan_or_default
from surveillance.registry.models import Deployment
from surveillance.registry.signals import DeploymentChange

# Units that make the same change within this time of the first, and before it is decided, are one upgrade.
ROLL_OUT = timedelta(days=90)

Step = tuple[int, int, int]
"""A site, the version before and the version after."""


def follow_deployments(change: DeploymentChange, **kwargs: Any) -> None:
    _follow_units(change.unit_ids)
    _look_again(Upgrade.objects.filter(deployments__unit__in=change.unit_ids))


def follow_procedures(procedures: Sequence[Procedure], **kwargs: Any) -> None:
    members = Upgrade.deployments.through.objects
    concerned = Q(pk__in=Upgrade.sampled.through.objects.filter(procedure__in=procedures).values("upgrade"))
    if placed := [(one.deployment_id, one.started_at) for one in procedures if one.deployment_id and one.started_at]:
        deployments, starts = zip(*placed, strict=True)
        of_their_units = members.filter(deployment__unit__deployments__in=set(deployments)).values("upgrade")
        concerned |= Q(pk__in=of_their_units) & (Q(sample_until=None) | Q(sample_until__gte=min(starts)))
    _look_again(Upgrade.objects.filter(concerned))


def open_missing() -> None:
    """Those of deployments that were written with no signal, as by an earlier release."""
    opened = set(Upgrade.deployments.through.objects.values_list("deployment", flat=True))
    if missing := _steps(Deployment.objects.all()).keys() - opened:
        with trail.transaction():
            _follow_units(set(Deployment.objects.filter(pk__in=missing).values_list("unit", flat=True)))


def _steps(deployments: QuerySet[Deployment]) -> dict[int, Step]:
    """By the id of each deployment that runs another version than its unit's one before."""
    rows = deployments.order_by("unit", "started_at").values_list("pk", "unit", "room__site", "version", named=True)
    return {
        new.pk: (new.room__site, old.version, new.version)
        for old, new in pairwise(rows)
        if old.unit == new.unit and old.version != new.version
    }


def _follow_units(unit_ids: Collection[int]) -> None:
    steps = _steps(Deployment.objects.filter(unit__in=unit_ids))
    for upgrade in Upgrade.objects.filter(deployments__unit__in=unit_ids).distinct():
        own = (upgrade.site_id, upgrade.previous_id, upgrade.version_id)
        kept = [one for one in upgrade.deployments.all() if one.unit_id not in unit_ids or steps.get(one.pk) == own]
        steps = {pk: step for pk, step in steps.items() if pk not in {one.pk for one in kept}}
        _save(upgrade, kept, "corrected" if kept else "withdrawn")
    for deployment in Deployment.objects.filter(pk__in=steps).order_by("started_at", "pk"):
        _open(deployment, *steps[deployment.pk])


def _open(deployment: Deployment, site: int, previous: int, version: int) -> None:
    step = {"site_id": site, "previous_id": previous, "version_id": version}
    near = (deployment.started_at - ROLL_OUT, deployment.started_at + ROLL_OUT)
    under_way = Upgrade.objects.filter(**step, at__range=near, withdrawn=False).exclude(
        Q(pk__in=Decision.objects.values("upgrade")) | Q(deployments__unit=deployment.unit_id)
    )
    if upgrade := under_way.first():
        _save(upgrade, [*upgrade.deployments.all(), deployment], "joined by a unit")
    else:
        plan = plan_or_default(site)
        terms = {"sample_size": plan.upgrade_procedures, "span": plan.span, "alpha": plan.alpha, "margin": plan.margin}
        _save(Upgrade(**step, **terms, plan_id=plan.pk), [deployment], "opened")


def _save(upgrade: Upgrade, deployments: list[Deployment], action: str) -> None:
    upgrade.at = min((one.started_at for one in deployments), default=upgrade.at)
    upgrade.withdrawn, upgrade.stale = not deployments, True
    trail.save(upgrade, action, related={"deployments": deployments})
    _wake_a_worker()


def _look_again(upgrades: QuerySet[Upgrade]) -> None:
    if upgrades.filter(stale=False).update(stale=True):
        _wake_a_worker()


def _wake_a_worker() -> None:
    from surveillance.drift.tasks import review_upgrades

    # Only a hint: if the broker is down, the sweep finds the upgrade.
    transaction.on_commit(lambda: review_upgrades.delay(), robust=True)
