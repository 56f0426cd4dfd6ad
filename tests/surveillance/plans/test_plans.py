import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from surveillance.plans.models import CHECKS, Plan
from surveillance.plans.plans import draft_plan, offered_plan, plan_in_force, plan_or_default, sign_plan
from tests.conftest import PASSWORD, drop_triggers
from tests.surveillance.monitoring.watched import PLAN, count


def test_a_plan_is_frozen_and_a_new_one_needs_a_reason(registry, signer):
    assert plan_in_force(registry.site) is None and plan_or_default(registry.site).margin == 1.25
    first = sign_plan(signer, registry.site, **PLAN, margin=1.5)
    with pytest.raises(ValidationError, match="Say why"):
        sign_plan(signer, registry.site, alpha=0.01)
    second = sign_plan(signer, registry.site, alpha=0.01, reason="Stricter")
    assert (plan_in_force(registry.site), second.number, second.margin) == (second, 2, 1.5)
    assert plan_in_force(registry.other_site) is None
    with pytest.raises(IntegrityError), transaction.atomic():
        Plan.objects.filter(pk=first.pk).update(margin=2)


def test_a_changed_plan_fails_verification(registry, signer, audit_problems):
    plan = sign_plan(signer, registry.site, **PLAN)
    assert audit_problems() == []
    with transaction.atomic():
        drop_triggers()
        Plan.objects.update(false_alarms_a_year=0.1)
        assert f"Plan {plan.pk} is not as it was signed." in audit_problems()


def test_the_checks_on_all_streams_share_the_yearly_budget():
    plan = Plan(units=7, procedures_a_year=300)
    unit, version = plan.unit_allowance, plan.version_allowance
    assert (CHECKS - 2) * 7 * unit.alarms + 2 * version.alarms == pytest.approx(1)
    assert (unit.procedures, version.procedures) == (300, 2100)


def test_a_rarer_false_alarm_costs_procedures(registry):
    strict, loose = (
        draft_plan(registry.site, **PLAN, false_alarms_a_year=rate).outlook["procedures_to_notice"] for rate in (1, 12)
    )
    assert loose["doubling"] < strict["doubling"] < strict["rise_by_half"]


def test_the_offered_plan_takes_the_workload_on_record(registry):
    assert offered_plan(registry.site).procedures_a_year == 500
    count(registry.room, [300] * 5, days=[0, 10, 20, 30, 40])
    assert (offered_plan(registry.site).units, offered_plan(registry.site).procedures_a_year) == (1, 50)


def test_the_api_previews_and_signs_for_an_officer_of_the_site_alone(registry, api_as):
    api, values = api_as("officer", sites=[registry.site]), {"site": registry.site.pk, **PLAN}
    assert "one false alarm a year" in api.post("/api/v1/plans/preview/", values).json()["promises"][0]
    values["password"] = PASSWORD
    for wrong in ({"password": "no"}, {"site": registry.other_site.pk}, {"alpha": 0}, {"margin": "nan"}):
        assert api.post("/api/v1/plans/", values | wrong).json().keys() == wrong.keys()
    assert api_as("administrator").post("/api/v1/plans/", values).status_code == 403
    assert not Plan.objects.exists()
    assert api.post("/api/v1/plans/", values).json()["signatures"][0]["name"] == api.user.name
