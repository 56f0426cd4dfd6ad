from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError

from surveillance.intake import corrections
from surveillance.plans.baselines import propose, sign_baseline
from surveillance.plans.plans import sign_plan
from surveillance.registry.deployments import record_upgrade
from tests.conftest import PASSWORD
from tests.surveillance.monitoring.watched import HIGH, PLAN, USUAL, count, day, watch


def test_a_proposal_waits_for_a_plan_enough_procedures_and_several_endoscopists(registry, signer):
    def refusal():
        with pytest.raises(ValidationError) as error:
            propose(registry.unit, registry.site)
        return error.value.messages[0]

    assert "has signed no plan" in refusal()
    sign_plan(signer, registry.site, **PLAN | {"baseline_endoscopists": 3})
    count(registry.room, USUAL[:9], 0, endoscopist="ABABABABA")
    assert "10 procedures on one version, and there are 9" in refusal()
    count(registry.room, USUAL[:2], 9, endoscopist="AB")
    assert "3 endoscopists, and its procedures name 2" in refusal()
    count(registry.room, USUAL[:2], 11, endoscopist="CA")
    baseline = propose(registry.unit, registry.site).baseline
    assert (baseline.reference.procedures, baseline.endoscopists, baseline.last_at) == (12, 3, day(11))


def test_a_baseline_never_spans_an_upgrade(registry, signer):
    record_upgrade([registry.unit], registry.next_version, day(5) - timedelta(hours=1))
    count(registry.room, HIGH + USUAL, 0)
    baseline = watch(registry, signer).baseline
    assert (baseline.version, baseline.fpd_percent) == (registry.next_version, pytest.approx(3))


def test_an_excluded_procedure_flags_a_baseline_and_leaves_its_figures(registry, signer, audit_problems):
    procedures = count(registry.room, USUAL + HIGH[:1], 0)
    baseline = watch(registry, signer).baseline
    corrections.correct(procedures[-1:], "Not in it", set_aside=True)
    assert not baseline.flags.exists()
    corrections.correct(procedures[:1], "A test recording", set_aside=True)
    assert "no longer counts (set aside by a person). Reason: A test recording" in baseline.flags.get().cause
    assert registry.unit.baselines.get().fpd_percent == pytest.approx(3)
    assert audit_problems() == []


def test_a_replacement_needs_a_reason(registry, signer):
    count(registry.room, USUAL + HIGH, 0)
    watch(registry, signer)
    proposal = propose(registry.unit, registry.site)
    with pytest.raises(ValidationError, match="Say why"):
        sign_baseline(signer, proposal)
    assert sign_baseline(signer, proposal, reason="New scopes").first_at == day(5)


def test_the_api_signs_only_the_proposal_that_was_seen(registry, signer, api_as):
    sign_plan(signer, registry.site, **PLAN)
    count(registry.room, USUAL, 0)
    api, place = api_as("officer"), {"site": registry.site.pk, "unit": registry.unit.pk}

    def proposal():
        return api.post("/api/v1/baselines/proposal/", place, format="json").json()

    def sign(seen):
        return api.post("/api/v1/baselines/", place | {"sha256": seen["sha256"], "password": PASSWORD}, format="json")

    seen = proposal()
    count(registry.room, [999], 3)
    assert "has changed since you saw it" in sign(seen).text
    signed = sign(proposal()).json()
    assert (signed["procedures"], signed["in_force"]) == (seen["procedures"], True)
