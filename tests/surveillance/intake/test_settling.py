from datetime import UTC, datetime

from audit import trail
from surveillance.intake.models import Procedure
from surveillance.pages.previews import rehearse
from surveillance.registry import deployments
from tests.surveillance.intake.recorder import after, standings


def versions():
    return list(Procedure.objects.order_by("pk").values_list("deployment__version__name", flat=True))


def test_a_deployment_recorded_late_takes_in_its_procedures(recorder, registry):
    recorder.record(at=datetime(2025, 6, 1, tzinfo=UTC))
    assert standings() == ["unknown_version"]
    deployments.correct(registry.deployment, "Installed earlier", started_at=datetime(2025, 1, 1, tzinfo=UTC))
    assert (standings(), versions()) == (["pending"], ["1.0"])


def test_correcting_an_upgrades_date_shows_and_then_moves_the_procedures(recorder, registry, audit_problems):
    recorder.record("a.mp4")
    middle = recorder.record("b.mp4", after(30))
    recorder.record("c.mp4", after(60))
    upgrade = deployments.record_upgrade([registry.unit], registry.next_version, after(45)).deployments[-1]
    assert versions() == ["1.0", "1.0", "2.0"]

    def correct():
        return deployments.correct(upgrade, "The service log says 10:15", started_at=after(15))

    (effect,) = rehearse(correct).effects
    assert (effect.url, effect.detail[:17], versions()) == (
        middle.get_absolute_url(),
        "from PolypEye 1.0",
        ["1.0", "1.0", "2.0"],
    )
    correct()
    assert (versions(), trail.history(middle).first().reason) == (["1.0", "2.0", "2.0"], "The service log says 10:15")
    assert audit_problems() == []


def test_correcting_a_deployments_version_lists_each_procedure_once(recorder, registry):
    recorder.record()
    change = deployments.correct(registry.deployment, "It came with 2.0", version=registry.next_version)
    assert (len(change.effects), versions()) == (1, ["2.0"])


def test_procedures_stay_in_their_room_when_the_unit_moves(recorder, registry):
    recorder.record()
    deployments.move({registry.unit: registry.other_room}, after(-60))
    assert standings() == ["unknown_version"]
