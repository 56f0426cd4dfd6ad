"""Which plan holds for a site, and signing a new one."""

from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Count, Exists, Max, Min, OuterRef, QuerySet
from django.utils import timezone

from audit import signatures, trail
from surveillance.intake.models import Procedure
from surveillance.plans.models import Plan
from surveillance.plans.outlook import outlook_of
from surveillance.plans.signals import plan_signed
from surveillance.registry.models import Deployment, Site

MEANING = "I approve this surveillance plan."
YEAR = timedelta(days=365)
LEAST_HISTORY = timedelta(days=28)


def plans_in_force() -> QuerySet[Plan]:
    return Plan.objects.filter(~Exists(Plan.objects.filter(site=OuterRef("site"), number__gt=OuterRef("number"))))


def plan_in_force(site: Site | int) -> Plan | None:
    return Plan.objects.filter(site=site).order_by("-number").first()


def plan_or_default(site: Site | int | None) -> Plan:
    """Where none is signed, an unsaved plan with the default terms."""
    return (plan_in_force(site) if site else None) or Plan()


def offered_plan(site: Site) -> Plan:
    """The next plan, unsaved: the terms in force or the defaults, for the site's units and workload as they are now."""
    in_force = plan_or_default(site)
    plan = Plan(site=site, number=(in_force.number or 0) + 1, **in_force.settings)
    plan.units = max(Deployment.objects.at(timezone.now()).filter(room__site=site).count(), 1)
    plan.procedures_a_year = yearly_procedures(site) or plan.procedures_a_year
    return plan


def yearly_procedures(site: Site) -> int | None:
    """For one unit, from the latest year on record. None while that is too short to tell."""
    counted = Procedure.objects.filter(room__site=site, exclusion="")
    latest = counted.aggregate(latest=Max("started_at"))["latest"]
    if latest is None:
        return None
    seen = counted.filter(started_at__gt=latest - YEAR).aggregate(
        n=Count("pk"), first=Min("started_at"), units=Count("deployment__unit", distinct=True)
    )
    if latest - seen["first"] < LEAST_HISTORY:
        return None
    return min(max(int(round(seen["n"] / seen["units"] * (YEAR / (latest - seen["first"])), -1)), 20), 20_000)


def draft_plan(site: Site, **settings: Any) -> Plan:
    """The offered plan with these settings, checked, with what they buy, and unsaved."""
    plan = offered_plan(site)
    for name, value in settings.items():
        setattr(plan, name, value)
    plan.full_clean(validate_constraints=False)
    plan.outlook = outlook_of(plan)
    return plan


def sign_plan(signer: signatures.Signer, site: Site, **settings: Any) -> Plan:
    """Settings left out are as offered."""
    plan = draft_plan(site, **settings)
    with trail.transaction():
        plan.number, plan.signed_at = site.plans.count() + 1, timezone.now()
        if plan.number > 1 and not plan.reason.strip():
            raise ValidationError({"reason": "Say why the plan changes."})
        trail.save(plan, reason=plan.reason)
        signatures.sign(signer, plan, MEANING, plan.signed_content)
        plan_signed.send(Plan, plan=plan)
    return plan
