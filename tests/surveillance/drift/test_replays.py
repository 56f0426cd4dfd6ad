from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from surveillance.analyses.counts import counts_for
from surveillance.intake import corrections
from surveillance.intake.models import Exclusion, Procedure
from surveillance.registry import deployments
from surveillance.registry.models import SoftwareVersion
from surveillance.registry.records import register
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.drift.counted import AFTER, BEFORE, UPGRADE
from tests.surveillance.monitoring import watched

API = "/api/v1/comparisons/replays/"
# Procedures differ far more than the versions do, so only the pairs can show the rise.
ORIGINALS = [50, 100, 200, 400, 700, 1000, 1400]
REPLAYED = [round(1.1 * flagged) for flagged in ORIGINALS]


def replay(registry, originals, flagged, version, start=AFTER, **options):
    made = make_procedures(registry.room, start, flagged[::-1], **options)[::-1]
    for procedure, original in zip(made, originals, strict=True):
        corrections.mark_replay(procedure, original, version, "Played back")
    return made


@pytest.fixture
def replayed(registry):
    registry.originals = make_procedures(registry.room, BEFORE, ORIGINALS)
    registry.replays = replay(registry, registry.originals, REPLAYED, registry.next_version)
    registry.choice = {"reference": registry.version.pk, "compared": registry.next_version.pk}
    return registry


def test_replays_get_paired_tests(replayed, api_as, client_as):
    found = api_as("auditor").get(API, replayed.choice).json()
    assert (found["paired"], found["verdict"], found["p_value"]) == (True, "worse", 2 / 2**7)
    assert found["ratio"] == pytest.approx(1.1) and found["tests"]["welch"] > 0.5
    client = client_as("auditor")
    assert "PolypEye 2.0 against PolypEye 1.0" in client.get("/compare/replays/").text
    page = client.get("/compare/replays/", replayed.choice).text
    assert found["summary"] in page and "Wilcoxon signed-rank" in page and "saw the same videos" in page
    assert api_as("officer", sites=[replayed.other_site]).get(API, replayed.choice).json()["groups"][1]["n"] == 0


def test_a_replay_never_counts_whatever_is_said_of_it_later(replayed, audit_problems):
    deployments.record_upgrade([replayed.unit], replayed.next_version, UPGRADE)
    corrections.correct(replayed.replays[:1], "Later", polyp_free="yes", shift_minutes=5)
    assert set(Procedure.objects.exclude(replay_of=None).values_list("exclusion", flat=True)) == {Exclusion.REPLAY}
    assert (counts_for(replayed.next_version).procedures, counts_for(replayed.next_version).excluded) == ((), {})
    assert audit_problems() == []
    with pytest.raises(IntegrityError), transaction.atomic():
        Procedure.objects.filter(pk=replayed.replays[0].pk).update(exclusion="", deployment=replayed.deployment)


def test_a_replay_never_enters_monitoring(registry, signer):
    originals = watched.count(registry.room, watched.USUAL, 0)
    watched.watch(registry, signer)
    before = watched.chart()
    for procedure, original in zip(watched.count(registry.room, watched.HIGH), originals, strict=False):
        corrections.mark_replay(procedure, original, registry.version, "Played back")
    assert (watched.chart(), watched.alerts()) == (before, [])
    corrections.mark_replay(procedure, None, None, "It was live")
    assert len(watched.chart()) == len(before) + 1


def test_a_pair_goes_when_either_run_or_the_finding_does(replayed, api_as):
    corrections.correct(replayed.originals[:1], "Pathology", polyp_free="no")
    corrections.correct(replayed.replays[1:2], "Wrong cable", set_aside=True)
    first, second = api_as().get(API, replayed.choice).json()["groups"]
    assert (first["flagged_frames"], second["flagged_frames"]) == (sum(ORIGINALS[2:]), sum(REPLAYED[2:]))
    assert first["excluded"] == {"A lesion was found": 1} and "Its original is not" in next(iter(second["excluded"]))


def test_two_replays_of_one_video_make_a_pair_and_unlike_lengths_are_pointed_out(replayed, api_as):
    third = register(SoftwareVersion, product=replayed.product, name="3.0")
    replay(replayed, replayed.originals[:5], [1, 2, 3, 4, 5], third, AFTER + timedelta(hours=3), frames=1500)
    found = api_as().get(API, {"reference": replayed.next_version.pk, "compared": third.pk}).json()
    assert [group["flagged_frames"] for group in found["groups"]] == [sum(REPLAYED[:5]), 15]
    assert any("differ in length by over a quarter: 5" in warning for warning in found["warnings"])


def test_marking_by_page_and_api_and_undoing_it(registry, api_as, client_as):
    original, second, third = make_procedures(registry.room, BEFORE, [1, 2, 3])
    api, client = api_as("officer"), client_as("officer")
    values = {"original": original.pk, "version": registry.next_version.pk, "reason": "Played back"}
    page = client.post(f"/compare/replays/{second.pk}/", values, follow=True).text
    assert "played through" in page and len(counts_for(registry.version).procedures) == 2
    assert "already that replay" in api.post("/api/v1/replays/", values | {"procedure": third.pk}).text
    assert api.get("/api/v1/replays/").json()["results"][0]["original"] == original.pk
    assert api.post(f"/api/v1/replays/{second.pk}/undo/", {"reason": "It was live"}).status_code == 204
    assert len(counts_for(registry.version).procedures) == 3
    assert api.post("/api/v1/replays/", values | {"procedure": third.pk}).status_code == 201

    for procedure, played, cause in (
        (second, second, "itself"),
        (second, third, "itself a"),
        (original, second, "other"),
    ):
        with pytest.raises(ValidationError, match=cause):
            corrections.mark_replay(procedure, played, registry.version, "Played back")
    assert "names its original" in client.post(f"/compare/replays/{third.pk}/", values | {"version": ""}).text
