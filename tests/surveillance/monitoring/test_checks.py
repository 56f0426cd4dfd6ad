"""The alerts that come from no sum of false positives."""

from datetime import timedelta
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from django.utils import timezone

from inference.measurement import Marker
from surveillance.intake.models import Procedure
from surveillance.monitoring import declared, tasks
from surveillance.monitoring.models import Watch
from surveillance.plans.plans import sign_plan
from surveillance.registry.deployments import record_upgrade, take_out_of_service
from tests.surveillance.analyses import made
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.monitoring.watched import PLAN, USUAL, alerts, amend, close, count, day, watch

GREEN = {"markers": (Marker("rectangle", "green", (0, 200, 0), 300),)}


@pytest.fixture
def planned(registry, signer):
    sign_plan(signer, registry.site, **PLAN)
    return registry


def recorded(room, first, flagged, **seen):
    with patch.object(made, "measurement", partial(made.measurement, **seen)):
        return make_procedures(room, day(first), flagged, frames=900, quality=None)


def kinds():
    return [alert.kind for alert in alerts()]


def test_a_run_of_zeros_is_one_alert_though_it_is_a_fall_too(watched):
    count(watched.room, [300, 0, 300, 400, 0, 0, 0, 0])
    (alert,) = alerts()
    assert (alert.kind, alert.began_at) == ("zeros", day(14))
    assert "3 procedures in a row had no box" in alert.summary


def test_zeros_that_come_one_by_one_are_still_one_alert_that_names_them(watched):
    for number in range(10, 15):
        count(watched.room, [0], number)
        alerts()
    (alert,) = alerts()
    assert {alarm.kind for alarm in alert.alarms.all()} == {"fall", "zeros"}
    assert alert.title == "Improbable run of zeros: PolypEye SN-1"


def test_zeros_raise_nothing_where_they_are_usual(registry, signer):
    count(registry.room, [0, 3, 0, 0, 5, 0, 2, 0, 0, 4, 0, 0, 0, 2], 0)
    watch(registry, signer)
    assert kinds() == []


def test_a_dead_overlay_needs_no_baseline_and_one_procedure_is_not_enough(planned):
    amend(planned.version, draws_graphics=True)
    off = {"graphics": np.zeros(900, bool)}
    recorded(planned.room, 0, [0], **off)
    recorded(planned.room, 1, [50])
    recorded(planned.room, 2, [0], **off)
    assert kinds() == []
    recorded(planned.room, 3, [0, 0], **off)
    (alert,) = alerts()
    assert (alert.kind, alert.began_at, alert.baseline) == ("dead_overlay", day(2), None)


def test_markers_that_change_with_nothing_on_record_raise_an_alert_once(planned, signer):
    recorded(planned.room, 0, [50] * 4)
    recorded(planned.room, 4, [50], **GREEN)
    assert kinds() == []
    recorded(planned.room, 5, [50], **GREEN)
    (alert,) = alerts()
    assert "were cyan (brackets), and are now green (rectangle)" in alert.summary
    close(alert, signer)
    recorded(planned.room, 6, [50] * 2, **GREEN)
    assert alerts() == [alert]


def test_markers_may_change_with_an_upgrade(planned):
    recorded(planned.room, 0, [50] * 3)
    record_upgrade([planned.unit], planned.next_version, day(3) - timedelta(hours=1))
    recorded(planned.room, 3, [50] * 2, **GREEN)
    assert kinds() == []


def test_an_interval_wholly_over_the_declared_rate_raises_one_alert(planned, signer):
    amend(planned.version, declared_rate=2.8)
    count(planned.room, USUAL + USUAL, 0)
    assert kinds() == []
    amend(planned.version, declared_rate=1.5)
    (alert,) = alerts()
    assert (alert.kind, alert.evidence["declared"]["mean"]) == ("declared", pytest.approx(3))
    close(alert, signer)
    count(planned.room, USUAL + USUAL, 20)
    assert alerts() == [alert]


@pytest.mark.parametrize(
    ("measure", "shortest_s", "mean"),
    [
        ("events_per_procedure", 0, 5),
        ("events_per_minute", 0.5, 5),
        ("events_per_procedure", 0.6, 2.5),
        ("fpd_percent", 0.6, 100 * 50 / 900),
    ],
)
def test_the_declared_rate_is_measured_as_the_vendor_defines_it_even_with_no_plan(registry, measure, shortest_s, mean):
    amend(registry.version, declared_rate=1, declared_measure=measure, declared_shortest_event_s=shortest_s)
    recorded(registry.room, 0, [100, 50])  # Five events each: of 0.67 s, and of 0.33 s.
    assert declared.check(registry.version, Procedure.objects.all()).mean == pytest.approx(mean)


def test_a_rate_declared_for_the_withdrawal_is_not_held_against_whole_examinations(planned):
    amend(planned.version, declared_rate=0.1, declared_span="withdrawal")
    count(planned.room, USUAL + USUAL, 0)
    assert kinds() == []
    assert "and there are 0" in declared.check(planned.version, Procedure.objects.all()).summary


def test_one_silence_is_one_alert_and_the_next_is_another(watched, signer):
    tasks.sweep()
    tasks.sweep()
    (alert,) = alerts()
    assert (alert.kind, alert.began_at, alert.baseline) == ("no_data", day(9), watched.baseline)
    close(alert, signer)
    tasks.sweep()
    assert alerts() == [alert]
    count(watched.room, USUAL[:1])
    tasks.sweep()
    assert kinds() == ["no_data", "no_data"]


def test_recent_data_and_a_unit_out_of_service_are_no_silence(watched):
    count(watched.room, USUAL[:1], (timezone.now() - day(3)).days)
    tasks.sweep()
    assert Watch.objects.get().stage == "watched"
    take_out_of_service([watched.unit], timezone.now())
    with patch.object(timezone, "now", return_value=timezone.now() + timedelta(days=30)):
        tasks.sweep()
    assert kinds() == []


QUALITIES = [4.4, 3.6, 4.8, 3.9, 4.1, 3.4, 4.6, 4.0, 3.7, 4.3]
NOISE = [1.04, 0.95, 1.0, 1.06, 0.97, 1.02, 0.94, 1.05, 0.99, 0.98]


def filmed(room, first, qualities, device=1):
    """False positives double with each point of quality lost."""
    flagged = [device * 60 * 2 ** (4 - score) * noise for score, noise in zip(qualities, NOISE, strict=True)]
    make_procedures(room, day(first), flagged, frames=1200, quality=qualities)


def test_a_worse_device_on_equal_images_remains_after_allowing_for_quality(registry, signer):
    filmed(registry.room, 0, QUALITIES)
    filmed(registry.room, 10, QUALITIES[::-1], device=3)
    watch(registry, signer)
    (alert,) = alerts()
    assert alert.evidence["quality"]["remaining_percent"] > 90


def test_dirtier_images_alert_by_themselves_and_explain_an_unchanged_device(registry, signer):
    filmed(registry.room, 0, QUALITIES)
    filmed(registry.room, 10, [score - 1.5 for score in QUALITIES[::-1]])
    watch(registry, signer)
    found = {alert.kind: alert for alert in alerts()}
    assert found.keys() == {"rise", "quality"}
    assert abs(found["rise"].evidence["quality"]["remaining_percent"]) < 15
    low, high = found["quality"].evidence["change_ci"]
    assert low < -1.5 < high < 0


def test_image_quality_that_the_baseline_lacks_is_said_to_be_unwatched(registry, signer):
    make_procedures(registry.room, day(0), USUAL, frames=900, quality=None)
    watch(registry, signer)
    assert Watch.objects.get().detail == ""
    make_procedures(registry.room, day(10), USUAL[:1], frames=900)
    alerts()
    assert "image quality is not watched" in Watch.objects.get().detail
