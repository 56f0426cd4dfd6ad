import random
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from surveillance.analyses.models import Span
from surveillance.intake import corrections
from surveillance.monitoring import pending
from surveillance.monitoring.models import Limit, Point, Stream, Watch
from surveillance.monitoring.updating import catch_up
from surveillance.plans.baselines import propose, sign_baseline
from surveillance.plans.plans import sign_plan
from surveillance.registry.deployments import correct, record_upgrade
from surveillance.registry.records import used_by
from surveillance.stats import cusum
from surveillance.stats.limits import cumulate
from tests.surveillance.monitoring.watched import (
    HIGH,
    LOW,
    USUAL,
    alerts,
    another_unit,
    chart,
    close,
    count,
    day,
    watch,
)


def set_aside(procedure):
    corrections.correct([procedure], "A test recording", set_aside=True)


def afresh(registry, kind):
    Point.objects.all().delete()
    pending.note_site(registry.site)
    return chart(kind)


def test_the_stored_sums_are_those_of_the_method(watched):
    flagged = USUAL + HIGH[:2] + LOW[:2]
    count(watched.room, flagged)
    steps = cusum.evidence(watched.baseline.reference, flagged, [10_000] * len(flagged))
    _, values, rises, falls = zip(*chart(), strict=True)
    assert values == pytest.approx([one / 100 for one in flagged])
    assert rises == pytest.approx(cumulate(steps.rise), abs=1e-6)
    assert falls == pytest.approx(cumulate(steps.fall), abs=1e-6)


def test_usual_procedures_raise_nothing_and_move_no_limit(watched):
    count(watched.room, USUAL[:2])
    catch_up()
    limits = list(Limit.objects.values())
    count(watched.room, USUAL, 12)
    assert alerts() == []
    assert list(Limit.objects.values()) == limits


def test_late_corrected_and_excluded_procedures_give_the_chart_of_an_orderly_arrival(watched, signer):
    _, room = another_unit(watched, signer, "SN-2", [2 * one for one in USUAL])
    rng = random.Random(5)
    arrivals = [(rng.choice([watched.room, room]), rng.randrange(400, 900), number) for number in range(10, 24)]
    rng.shuffle(arrivals)
    made = []
    for where, flagged, number in arrivals:
        made += count(where, [flagged], number)
        catch_up()
    count(arrivals[0][0], [20], arrivals[0][2])
    catch_up()
    set_aside(made[1])
    catch_up()
    corrections.correct([made[2]], "Clock", started_at=day(30))
    catch_up()
    corrections.correct([made[3]], "Clock", started_at=day(9) + timedelta(hours=3))
    stored = chart("version"), sorted(chart("unit"))
    assert len(stored[0]) == 13
    assert any(rise for _, _, rise, _ in stored[0])
    assert stored == (afresh(watched, "version"), sorted(afresh(watched, "unit")))


def test_a_rise_is_one_alert_that_cites_its_plan_and_baseline_and_gives_size_and_onset(alert, watched):
    assert (alert.kind, alert.plan, alert.baseline, alert.began_at) == ("rise", watched.plan, watched.baseline, day(13))
    assert alert.title == "Rise in false positives: PolypEye SN-1"
    low, high = alert.evidence["ratio_ci"]
    assert alert.evidence["ratio"] == pytest.approx(950 / 300)
    assert 1 < low < 950 / 300 < high
    count(watched.room, HIGH, 18)
    (same,) = alerts()
    assert (same, same.evidence["n"]) == (alert, 10)


def test_a_fall_raises_an_alert(watched):
    count(watched.room, LOW)
    assert [(one.kind, round(one.evidence["ratio"], 2)) for one in alerts()] == [("fall", 0.15)]


def test_a_unit_keeps_its_baseline_through_an_upgrade_until_a_new_one_is_signed(watched, signer):
    record_upgrade([watched.unit], watched.next_version, day(10) - timedelta(hours=1))
    count(watched.room, HIGH + HIGH)
    (alert,) = alerts()
    assert (alert.version, alert.baseline) == (watched.next_version, watched.baseline)
    assert alert.chart["marks"] == [[0, "version 2.0"]]
    new = sign_baseline(signer, propose(watched.unit, watched.site), reason="Accepted")
    close(alert, signer)
    count(watched.room, HIGH, 20)
    assert alerts() == [alert]
    assert (new.version, Point.objects.last().baseline) == (watched.next_version, new)


def test_the_sum_restarts_when_its_alert_closes(alert, watched, signer):
    before = chart()
    close(alert, signer)
    catch_up()
    assert Watch.objects.get().stage == "waiting"
    count(watched.room, USUAL[:1], 18)
    assert chart()[:-1] == before
    assert before[-1][2] > 10 and chart()[-1][2] == 0
    assert chart() == afresh(watched, "unit")
    assert alerts() == [alert]
    count(watched.room, HIGH, 19)
    assert [one.began_at for one in alerts()] == [day(13), day(19)]


def test_a_shift_that_arrives_late_from_before_a_closed_alert_is_not_passed_over(watched, signer):
    count(watched.room, HIGH, 40)
    (alert,) = alerts()
    close(alert, signer)
    count(watched.room, USUAL[:3], 10)
    assert not alerts()[0].flagged
    count(watched.room, HIGH, 13)
    (same,) = alerts()
    assert same.flagged and "before this alert's onset" in same.notes.get().text


def test_a_version_holds_each_unit_against_its_own_baseline(watched, signer):
    _, room = another_unit(watched, signer, "SN-2", [3 * one for one in USUAL])
    count(watched.room, USUAL[:5])
    count(room, [3 * one for one in USUAL[:5]])
    assert alerts() == []
    assert len(chart("version")) == 10


def test_a_version_shows_what_no_unit_has_procedures_enough_to_show(watched, signer):
    rooms = [another_unit(watched, signer, f"SN-{n}", [n * one for one in USUAL])[1] for n in (2, 3, 4)]
    for factor, room in enumerate([watched.room, *rooms], 1):
        count(room, [520 * factor], 10 + factor)
    (alert,) = alerts()
    assert [alarm.unit for alarm in alert.alarms.all()] == [None]
    assert alert.title == "Rise in false positives: PolypEye 1.0"
    assert alert.evidence["ratio"] == pytest.approx(520 / 300, rel=0.01)


def test_one_shift_on_several_units_is_one_alert(alert, watched, signer):
    _, room = another_unit(watched, signer, "SN-2", USUAL)
    count(room, HIGH, 14)
    (same,) = alerts()
    assert same.title == "Rise in false positives: PolypEye 1.0, on 2 units"
    assert same.alarms.count() == 3


def test_a_correction_that_undoes_a_shift_flags_its_alert_and_leaves_it(alert, watched, audit_problems):
    count(watched.room, USUAL[:5], 13)
    (same,) = alerts()
    assert (same.state, same.flagged, same.summary) == ("open", True, alert.summary)
    assert "no longer crosses its limit" in same.notes.last().text
    assert "now has other counts" in same.notes.first().text
    assert audit_problems() == []


def test_another_instrument_is_never_mixed_in_and_its_new_baseline_keeps_the_period(watched, signer):
    count(watched.room, USUAL[:2])
    count(watched.room, HIGH, 12, instrument="Newer")
    assert (len(chart()), alerts()) == (2, [])
    assert Watch.objects.get().stage == "paused"
    count(watched.room, USUAL, 0, instrument="Newer")
    new = sign_baseline(signer, propose(watched.unit, watched.site), reason="New instrument")
    (alert,) = alerts()
    assert (new.first_at, alert.baseline) == (day(0), new)
    assert [one.points.count() for one in Stream.objects.filter(kind="unit").order_by("id")] == [2, 5]


def test_a_plan_with_another_span_pauses_the_stream_from_then_on(watched, signer):
    count(watched.room, USUAL[:2])
    with patch.object(timezone, "now", return_value=day(12)):
        sign_plan(signer, watched.site, span=Span.WITHDRAWAL, reason="As the vendor measures")
    count(watched.room, HIGH, 13)
    assert (len(chart()), alerts()) == (2, [])
    assert "another span" in Watch.objects.get().detail


def test_a_version_recorded_by_mistake_can_still_be_deleted(watched):
    record_upgrade([watched.unit], watched.next_version, day(12))
    count(watched.room, USUAL[:5])
    catch_up()
    assert "streams" in used_by(watched.next_version)
    correct(watched.unit.deployments.first(), "Not upgraded", version=watched.version)
    assert len(chart("version")) == 5
    assert "streams" not in used_by(watched.next_version)


def test_a_site_without_a_plan_has_no_streams_and_signing_one_judges_what_is_on_record(registry, signer):
    count(registry.room, USUAL + HIGH, 0)
    assert (alerts(), Stream.objects.count()) == ([], 0)
    watch(registry, signer)
    assert [one.kind for one in alerts()] == ["rise"]
