import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import escape

from audit import trail
from surveillance.analyses.counts import counts_for
from surveillance.analyses.models import Span
from surveillance.drift import decisions
from surveillance.drift.models import Decision, Upgrade
from surveillance.drift.tasks import sweep
from surveillance.intake import corrections, settling
from surveillance.intake.models import Measured
from surveillance.lesions.marking import mark_interval
from surveillance.outbox.models import Call, Mail, Webhook
from surveillance.outbox.webhooks import save_webhook
from surveillance.plans.plans import sign_plan
from surveillance.registry import deployments
from surveillance.registry.models import Room, Unit
from surveillance.registry.records import register
from surveillance.registry.signals import deployments_changed
from surveillance.review.causes import cause_changes
from tests.conftest import PASSWORD
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.drift.counted import AFTER, BEFORE, NEW, OLD, UPGRADE, count
from tests.surveillance.review.reviewed import reviewed_causes, reviewed_frames

LATER = AFTER + timedelta(days=30)


@pytest.fixture
def planned(registry, signer):
    registry.plan = sign_plan(signer, registry.site, upgrade_procedures=6)
    (_, registry.upgraded) = deployments.record_upgrade([registry.unit], registry.next_version, UPGRADE).deployments
    return registry


@pytest.fixture
def decided(planned):
    planned.old, planned.new = count(planned.room, BEFORE, OLD), count(planned.room, AFTER, NEW)
    assert swept().decision.verdict == "worse"
    return planned


def swept():
    sweep()
    assert not Upgrade.objects.filter(stale=True).exists()
    return Upgrade.objects.first()


def subjects():
    return [subject.rpartition(": ")[2] for subject in Mail.objects.order_by("id").values_list("subject", flat=True)]


def test_it_is_decided_once_on_the_procedures_nearest_to_the_change(planned, signer, client_as, audit_problems):
    sign_plan(signer, planned.site, upgrade_procedures=5, reason="A later plan does not move the goal")
    count(planned.room, BEFORE - timedelta(days=20), [9000] * 3)
    count(planned.room, BEFORE, OLD)
    count(planned.room, AFTER, NEW[:5])
    upgrade = swept()
    assert (upgrade.decision, upgrade.plan, upgrade.procedures_after) == (None, planned.plan, 5)
    page = client_as("auditor").get(upgrade.get_absolute_url()).text
    assert "After: 5 of 6" in page and "p =" not in page

    count(planned.room, AFTER + timedelta(days=5), [NEW[5], 0, 0, 0])
    decision = swept().decision
    groups = [[tally.flagged_frames for tally in arm.group.tallies] for arm in decisions.finding_of(decision).arms]
    assert (groups, decision.verdict) == ([OLD, NEW], "worse")
    assert decision.ratio == pytest.approx(sum(NEW) / sum(OLD))

    count(planned.room, LATER, [0] * 10)
    assert (swept().correction, list(Decision.objects.all())) == ("", [decision])
    assert subjects().count("more false positives") == 1
    assert audit_problems() == []


def test_a_site_whose_officer_has_left_hears_of_the_decision_through_its_administrators(planned, signer, make_user):
    administrator, signer.user.is_active = make_user("administrator"), False
    signer.user.save()
    count(planned.room, BEFORE, OLD)
    count(planned.room, AFTER, NEW)
    swept()
    assert [mail.recipient for mail in Mail.objects.filter(subject__startswith="[cadewatch]")] == [administrator.email]


def test_it_waits_for_an_earlier_procedure_that_is_still_being_analysed(planned):
    count(planned.room, BEFORE, OLD)
    first, *_ = count(planned.room, AFTER, [*NEW, 1000])
    with trail.transaction():
        first.measured = Measured.PENDING
        settling.store(first)
    assert swept().decision is None and "still being analysed" in swept().waiting_for
    with trail.transaction():
        first.measured = Measured.YES
        settling.store(first)
    assert first in swept().sampled.all() and swept().decision


def test_a_correction_is_announced_and_only_a_signature_changes_the_decision(decided, api_as, settings, audit_problems):
    settings.WEBHOOK_ADDRESSES = ["https://hooks.invalid"]
    save_webhook(Webhook(), name="Never called: it is paused", url="https://hooks.invalid", paused=True)
    api, first = api_as("officer"), swept().decision
    again = f"/api/v1/upgrades/{first.upgrade_id}/decide-again/"
    signed = {"password": PASSWORD, "reason": "The counts were mistyped"}
    assert "Nothing that decided it" in api.post(again, signed).text

    count(decided.room, AFTER, OLD[::-1])
    upgrade = swept()
    assert upgrade.decision == first and decisions.finding_of(first).result.ratio == first.ratio
    assert "6 changed side or counts" in upgrade.correction and "would now be “Inconclusive”" in upgrade.correction
    assert "its records changed after the decision" in subjects()
    assert json.loads(Call.objects.get().body)["type"] == "upgrade.corrected"

    assert api.post(again, signed | {"password": "wrong"}).status_code == 400
    assert api_as("administrator").post(again, signed).status_code == 403
    assert api.post(again, signed).status_code == 201
    shown = api.get(f"/api/v1/upgrades/{upgrade.pk}/").json()
    assert ([one["verdict"] for one in shown["decisions"]], shown["correction"]) == (["inconclusive", "worse"], "")
    assert audit_problems() == []


def test_a_correction_that_is_undone_clears_the_notice(decided, client_as):
    corrections.correct(decided.new[:1], "Seen on review", polyp_free="no")
    assert "1 left it. It could not be decided today. 1 more" in swept().correction
    page = client_as("officer").get(swept().get_absolute_url()).text
    assert "The decision stands" in page and "Decide again" not in page
    corrections.correct(decided.new[:1], "It was a fold", polyp_free="yes")
    assert swept().correction == ""


def test_a_corrected_date_moves_the_sample_and_a_corrected_version_withdraws_it(decided):
    deployments.correct(decided.upgraded, "It was a week later", started_at=AFTER + timedelta(hours=1))
    upgrade = swept()
    assert upgrade.at == AFTER + timedelta(hours=1) and "1 changed side" in upgrade.correction
    deployments.correct(decided.upgraded, "It was never upgraded", version=decided.version)
    assert swept().withdrawn and swept().decision.verdict == "worse"


def test_a_roll_out_is_one_upgrade_and_a_rollback_is_another(planned):
    unit, room = register(Unit, product=planned.product, serial_number="2"), register(Room, site=planned.site, name="2")
    deployments.deploy(unit, planned.version, room, BEFORE - timedelta(days=1))
    deployments.record_upgrade([unit], planned.next_version, UPGRADE + timedelta(days=2))
    for place, half in ((planned.room, slice(3)), (room, slice(3, 6))):
        count(place, BEFORE, OLD[half])
        count(place, AFTER, NEW[half])
    assert (swept().deployments.count(), swept().decision.verdict, Upgrade.objects.count()) == (2, "worse", 1)

    deployments.roll_back([unit], LATER)
    deployments.record_upgrade([unit], planned.next_version, LATER + timedelta(days=2))
    count(room, LATER + timedelta(hours=1), [1, 2])
    sweep()
    _, rollback, _ = Upgrade.objects.all()
    assert (rollback.version, rollback.decision) == (planned.version, None)
    assert "left these units 4 short" in rollback.waiting_for


def test_another_span_or_instrument_never_enters_the_sample(planned):
    count(planned.room, BEFORE, OLD, instrument="Old lab")
    count(planned.room, AFTER - timedelta(days=5), [1, 2], span=Span.WITHDRAWAL)
    count(planned.room, AFTER, NEW)
    assert swept().decision is None and "by the same instrument" in swept().waiting_for
    count(planned.room, BEFORE, OLD)
    assert swept().decision.ratio == pytest.approx(sum(NEW) / sum(OLD))


def test_the_sweep_opens_what_an_earlier_release_recorded(registry, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(deployments_changed, "send", lambda *args, **options: None)
        deployments.record_upgrade([registry.unit], registry.next_version, UPGRADE)
    assert not Upgrade.objects.exists()
    assert (swept().sample_size, swept().plan, Upgrade.objects.count()) == (25, None, 1)


def test_a_change_during_the_tests_is_never_decided_on(planned, monkeypatch):
    count(planned.room, BEFORE, OLD)
    count(planned.room, AFTER, NEW)
    judge = decisions.judge
    with monkeypatch.context() as patch:
        patch.setattr(decisions, "judge", lambda *args: count(planned.room, AFTER, [1]) and judge(*args))
        sweep()
    assert not Decision.objects.exists()
    assert swept().decision.ratio == pytest.approx((1 + sum(NEW[1:])) / sum(OLD))


@pytest.mark.django_db(transaction=True)
def test_the_last_procedure_decides_it_with_no_sweep(planned):
    count(planned.room, BEFORE, OLD)
    count(planned.room, AFTER, NEW)
    assert Decision.objects.get().verdict == "worse"


def test_it_shows_both_sides_of_the_trade_to_its_own_site_only(planned, api_as, client_as):
    make_procedures(planned.room, BEFORE, NEW, frames=3000, quality=[3, 4, 5, 3, 4, 4])
    make_procedures(planned.room, AFTER, OLD, frames=3000, quality=[4, 3, 5, 4, 4, 3])
    for start, flagged in ((BEFORE, 2900), (AFTER, 0)):
        for procedure in make_procedures(planned.room, start + timedelta(hours=3), [flagged] * 5):
            mark_interval(procedure, 10, 15)
    upgrade = swept()
    frozen = decisions.finding_of(upgrade.decision).arms[1].counts
    assert frozen.procedures == counts_for(planned.next_version).procedures
    assert frozen.excluded == {"A lesion was found": 5}

    address = f"/api/v1/upgrades/{upgrade.pk}/evidence/"
    evidence = api_as("auditor").get(address).json()
    assert evidence["finding"]["verdict"] == "lower" and evidence["finding"]["quality"]
    assert evidence["trade"].startswith("PolypEye 2.0 alerts on fewer lesions than PolypEye 1.0: it alerted on 0 of 5,")
    assert evidence["trade"].endswith("a clear fall.")
    page = client_as("auditor").get(upgrade.get_absolute_url()).text
    assert evidence["trade"] in page and "Fewer false positives" in page and "Sensitivity per frame" in page
    assert api_as("officer", sites=[planned.other_site]).get(address).status_code == 404
    assert client_as("officer", sites=[planned.other_site]).get(upgrade.get_absolute_url()).status_code == 404


def test_queries_do_not_grow_with_upgrades(decided, client_as):
    client = client_as("officer")

    def queries():
        with CaptureQueriesContext(connection) as made:
            assert all(client.get(url).status_code == 200 for url in ("/compare/upgrades/", "/api/v1/upgrades/"))
        return len(made)

    queries()
    few = queries()
    for days in range(3):
        deployments.roll_back([decided.unit], LATER + timedelta(days=days))
    assert queries() == few


def test_a_difference_that_our_detector_could_explain_is_inconclusive(planned, make_user, signer, api_as, client_as):
    make_procedures(planned.room, BEFORE, [300, 310, 320, 330, 340, 350])
    make_procedures(planned.room, AFTER, [400, 410, 420, 430, 440, 450])
    upgrade = swept()
    reviewed_frames(make_user, [planned.version, planned.next_version], false={planned.next_version: 8})

    choice = {"reference": planned.version.pk, "compared": planned.next_version.pk}
    live = api_as().get("/api/v1/comparisons/versions/", choice).json()
    assert (live["test_verdict"], live["verdict"]) == ("worse", "inconclusive")
    assert live["instrument_error"]["could_explain"] and "our own detector" in live["summary"]
    assert swept().decision.verdict == "worse"
    assert "the verdict would differ" in client_as().get(upgrade.get_absolute_url()).text
    assert decisions.decide_again(upgrade, signer, "The detector was checked").verdict == "inconclusive"


def test_its_page_says_which_causes_changed(planned, make_user, client_as):
    make_procedures(planned.room, BEFORE, OLD)
    make_procedures(planned.room, AFTER, NEW)
    reviewed_causes(make_user, {planned.version: ["folds"], planned.next_version: ["bubbles"]})
    changes = cause_changes(planned.version, planned.next_version)
    assert changes.changed and escape(changes.summary) in client_as().get(swept().get_absolute_url()).text
