from datetime import UTC, datetime

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from audit import trail
from audit.models import Entry
from surveillance.registry.deployments import correct, deploy, move, record_upgrade, roll_back
from surveillance.registry.models import Deployment, Product, SoftwareVersion, Unit
from surveillance.registry.records import register
from surveillance.registry.signals import Effect, Window, deployments_changed


def day(month, number=1, hour=0):
    return datetime(2026, month, number, hour, tzinfo=UTC)


def story(unit):
    return [(d.version.name, d.room.name, d.started_at, d.ended_at) for d in unit.deployments.reverse()]


@pytest.fixture
def second(registry):
    unit = register(Unit, product=registry.product, serial_number="SN-2")
    deploy(unit, registry.version, registry.other_room, day(1), mode="High")
    return unit


@pytest.fixture
def upgraded(registry):
    return record_upgrade([registry.unit], registry.next_version, day(3)).deployments[-1]


@pytest.fixture
def a_flagged_report():
    def flag(change, **details):
        trail.record("flagged")
        change.effects.append(Effect("Reports flagged", "Report 7"))

    deployments_changed.connect(flag)
    yield
    deployments_changed.disconnect(flag)


def test_one_form_upgrades_many_units_each_on_its_sites_clock(registry, second, client_as, audit_problems):
    running = [deployment.pk for deployment in Deployment.objects.all()]
    values = {"units": running, "version": registry.next_version.pk, "at": "2026-02-01T08:00"}
    client_as().post("/registry/units/upgrade/", values | {"change_control_reference": "CC-4"})
    assert story(registry.unit) == [("1.0", "Room 1", day(1), day(2, 1, 7)), ("2.0", "Room 1", day(2, 1, 7), None)]
    now = second.deployments.first()
    assert (now.started_at, now.mode, now.change_control_reference) == (day(2, 1, 13), "High", "CC-4")
    assert audit_problems() == []


def test_a_roll_back_gives_a_b_a_on_the_timeline(registry, upgraded, client_as):
    moved = move({registry.unit: registry.other_room}, day(4)).deployments[-1]
    page = client_as().post("/registry/units/roll-back/", {"units": [moved.pk], "at": "2026-05-01T08:00"}, follow=True)
    bars = page.context["timeline"].bars
    assert [(bar.deployment.version.name, bar.shade) for bar in bars] == [
        ("1.0", 0),
        ("2.0", 1),
        ("2.0", 1),
        ("1.0", 0),
    ]
    assert bars[1].width_percent / bars[0].width_percent == pytest.approx(31 / 59)
    assert bars[-1].deployment.room == registry.other_room


def test_two_units_swap_rooms(registry, second, api_as):
    moves = [{"unit": registry.unit.pk, "room": registry.other_room.pk}, {"unit": second.pk, "room": registry.room.pk}]
    api_as().post("/api/v1/deployments/move/", {"moves": moves, "at": "2026-02-01T00:00Z"})
    assert story(second)[-1] == ("1.0", "Room 1", day(2), None)
    assert story(registry.unit)[-1] == ("1.0", "Room 9", day(2), None)


def test_the_move_form_moves_the_chosen_units(registry, client_as):
    client, values = client_as(), {"at": "2026-02-01T01:00"}
    assert "at least one unit" in client.post("/registry/units/move/", values).text
    client.post("/registry/units/move/", values | {f"room_{registry.unit.pk}": registry.other_room.pk})
    assert story(registry.unit)[-1] == ("1.0", "Room 9", day(2), None)


def test_a_large_network_is_asked_for_the_site_of_a_move_first(registry, client_as, monkeypatch):
    monkeypatch.setattr("surveillance.registry.deployment_views.MOST_MOVES_OFFERED", 0)
    client, field, query = client_as(), f"room_{registry.unit.pk}", f"?site={registry.site.pk}"
    page = client.get("/registry/units/move/").text
    assert query in page
    assert field not in page
    client.post(f"/registry/units/move/{query}", {"at": "2026-02-01T01:00", field: registry.other_room.pk})
    assert story(registry.unit)[-1] == ("1.0", "Room 9", day(2), None)


def test_an_upgrade_recorded_late_holds_until_the_next_upgrade(registry):
    move({registry.unit: registry.other_room}, day(3))
    record_upgrade([registry.unit], register(SoftwareVersion, product=registry.product, name="3.0"), day(4))
    record_upgrade([registry.unit], registry.next_version, day(2))
    assert [told[:2] for told in story(registry.unit)] == [
        ("1.0", "Room 1"),
        ("2.0", "Room 1"),
        ("2.0", "Room 9"),
        ("3.0", "Room 9"),
    ]


def test_a_move_recorded_late_holds_through_later_upgrades(registry, upgraded):
    move({registry.unit: registry.other_room}, day(2))
    assert [told[:2] for told in story(registry.unit)] == [("1.0", "Room 1"), ("1.0", "Room 9"), ("2.0", "Room 9")]


def test_if_one_unit_is_refused_none_changes(registry, second, upgraded):
    with pytest.raises(ValidationError, match="SN-2 has run no version before"):
        roll_back([registry.unit, second], day(4))
    assert len(story(registry.unit)) == 2


@pytest.mark.parametrize(
    ("at", "cause"),
    [
        (datetime(2025, 6, 1), "not in service"),
        (day(1), "that very time"),
        (datetime(2026, 3, 29, 2, 30), "clocks changed"),
        (datetime(2026, 10, 25, 2, 30), "clocks changed"),
        (datetime(9999, 12, 31), "cannot be right"),
    ],
)
def test_an_upgrade_needs_a_real_time_in_service(registry, at, cause):
    with pytest.raises(ValidationError, match=cause):
        record_upgrade([registry.unit], registry.next_version, at)


def test_an_upgrade_needs_another_version_of_the_same_product(registry):
    foreign = register(SoftwareVersion, product=register(Product, vendor=registry.vendor, name="Other"), name="9")
    for version, cause in ((foreign, "not a version for"), (registry.version, "Nothing would change")):
        with pytest.raises(ValidationError, match=cause):
            record_upgrade([registry.unit], version, day(2))


@pytest.mark.parametrize("shared", ["unit", "room"])
def test_the_database_itself_refuses_an_overlap(registry, shared):
    spare = register(Unit, product=registry.product, serial_number="SN-2")
    values = {"unit": spare, "room": registry.other_room, shared: getattr(registry, shared)}
    with pytest.raises(IntegrityError, match="overlap"), transaction.atomic():
        Deployment.objects.create(version=registry.version, started_at=day(2), ended_at=day(3), **values)


@pytest.mark.parametrize("month", [2, 4])
@pytest.mark.parametrize("side", ["started_at", "ended_at"])
def test_correcting_a_shared_date_moves_it_for_both(registry, upgraded, month, side):
    change = correct(upgraded if side == "started_at" else registry.deployment, "Wrong month", **{side: day(month)})
    assert story(registry.unit) == [("1.0", "Room 1", day(1), day(month)), ("2.0", "Room 1", day(month), None)]
    assert set(change.windows) == {Window(registry.room.pk, *sorted([day(3), day(month)]))}
    assert change.version_ids == {registry.version.pk, registry.next_version.pk}
    assert trail.history(registry.deployment).first().reason == "Wrong month"


def test_a_correction_cannot_swallow_its_neighbour_or_lack_a_reason(registry, upgraded):
    with pytest.raises(ValidationError, match="end before it starts"):
        correct(upgraded, "Wrong", started_at=datetime(2025, 1, 1))
    with pytest.raises(ValidationError, match="Say why"):
        correct(upgraded, " ", started_at=day(2))


def test_the_page_saves_only_the_correction_that_it_previewed(registry, upgraded, client_as, a_flagged_report):
    client, url = client_as(), f"/registry/units/deployments/{upgraded.pk}/correct/"
    values = {"started_at": "2026-02-01T01:00", "version": upgraded.version_id, "room": upgraded.room_id}
    assert "reason" in client.post(url, values).context["form"].errors
    values["reason"] = "The engineer's sheet says February"
    preview = client.post(url, values)
    assert "Report 7" in preview.text
    values["confirm"] = preview.context["fingerprint"]
    assert "This is a preview" in client.post(url, values | {"started_at": "2026-02-02T01:00"}).text
    assert story(registry.unit)[1][2] == day(3)
    assert not Entry.objects.filter(action="flagged").exists()
    client.post(url, values)
    assert story(registry.unit)[1][2] == day(2)
    assert Entry.objects.get(action="flagged").reason == values["reason"]


def test_the_api_previews_a_correction_until_it_is_confirmed(registry, upgraded, api_as, a_flagged_report):
    api, url = api_as(), f"/api/v1/deployments/{upgraded.pk}/correct/"
    values = {"started_at": "2026-02-01T01:00", "reason": "Wrong month"}
    preview = api.post(url, values).data
    assert (preview["saved"], preview["effects"][-1]["label"]) == (False, "Report 7")
    assert story(registry.unit)[1][2] == day(3)
    assert api.post(url, values | {"confirm": True}).data["saved"]
    (running,) = api.get("/api/v1/deployments/?at=2026-02-15T00:00Z").data["results"]
    assert (running["id"], running["started_at"]) == (upgraded.pk, "2026-02-01T00:00:00Z")


def test_the_api_tells_a_units_whole_story(registry, api_as):
    api, units = api_as(), {"units": [registry.unit.pk]}
    api.post("/api/v1/deployments/upgrade/", units | {"version": registry.next_version.pk, "at": day(2)})
    api.post("/api/v1/deployments/roll-back/", units | {"at": day(3)})
    api.post("/api/v1/deployments/end/", units | {"at": day(4)})
    again = {"unit": registry.unit.pk, "version": registry.version.pk, "room": registry.other_room.pk}
    assert api.post("/api/v1/deployments/", again | {"started_at": day(5)}).status_code == 201
    assert [(version, end) for version, _, _, end in story(registry.unit)] == [
        ("1.0", day(2)),
        ("2.0", day(3)),
        ("1.0", day(4)),
        ("1.0", None),
    ]
