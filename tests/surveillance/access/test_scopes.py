from datetime import datetime

import pytest
from django.contrib.auth.models import AnonymousUser

from audit.models import Entry
from surveillance.access.scopes import Scope, visible
from surveillance.registry.deployments import deploy, move
from surveillance.registry.models import Deployment, Product, Room, Site, Unit, Vendor
from surveillance.registry.records import delete_record, register


def test_nothing_is_visible_without_a_grant(registry, make_user):
    assert Entry.objects.exists()
    assert not visible(Entry, make_user())
    assert not visible(Site, AnonymousUser())
    assert not visible(Product, make_user("vendor", vendor=registry.vendor))


def test_a_vendor_grant_gives_only_its_own_rows(registry, make_user, monkeypatch):
    monkeypatch.setattr(Product, "scope", Scope(site=None, vendor="vendor"))
    register(Product, vendor=register(Vendor, name="Rival"), name="Other")
    assert list(visible(Product, make_user("vendor", vendor=registry.vendor))) == [registry.product]


def test_losing_the_last_site_opens_no_other(registry, make_user):
    empty = register(Site, name="Empty", time_zone="UTC")
    person = make_user(sites=[empty])
    person.sites.clear()
    delete_record(empty)
    assert not visible(Room, person)


@pytest.mark.parametrize("prefix", ["/registry/", "/api/v1/"])
def test_another_sites_records_do_not_exist(registry, client_as, prefix):
    client = client_as("administrator", sites=[registry.other_site])
    for plural, record in {"sites": registry.site, "rooms": registry.room, "units": registry.unit}.items():
        assert client.get(f"{prefix}{plural}/{record.pk}/").status_code == 404
        listed = client.get(f"{prefix}{plural}/")
        assert not any(word in listed.text for word in ("North", "Room 1", "SN-1"))
    assert "Room 9" in client.get(f"{prefix}rooms/").text


def test_exports_keep_to_ones_sites(registry, client_as):
    client = client_as("auditor", sites=[registry.other_site])
    for url in ("/registry/tables/rooms.csv", "/api/v1/rooms/export/csv/", "/trail/export.csv"):
        content = client.get(url).getvalue().decode()
        assert "Room 9" in content
        assert "Room 1" not in content


def test_nothing_can_be_put_at_another_site(registry, client_as, api_as):
    values, limit = {"site": registry.site.pk, "name": "Annex"}, {"sites": [registry.other_site]}
    assert "site" in client_as(**limit).post("/registry/rooms/add/", values).context["form"].errors
    assert api_as(**limit).post("/api/v1/rooms/", values).status_code == 400
    assert api_as(**limit).post("/api/v1/rooms/", values | {"site": registry.other_site.pk}).status_code == 201


def test_a_unit_that_has_left_cannot_be_changed_from_its_old_site(registry, api_as, client_as):
    move({registry.unit: registry.other_room}, datetime(2026, 2, 1, 8))
    upgrade = {"units": [registry.unit.pk], "version": registry.next_version.pk, "at": "2026-03-01T08:00"}
    refusal = api_as(sites=[registry.site]).post("/api/v1/deployments/upgrade/", upgrade)
    assert "another site" in refusal.text
    assert not Deployment.objects.filter(version=registry.next_version).exists()
    assert "Room 9" not in client_as(sites=[registry.site]).get(registry.unit.get_absolute_url()).text


def test_a_unit_is_seen_everywhere_until_it_is_placed(registry, make_user):
    person, spare = make_user(sites=[registry.site]), register(Unit, product=registry.product, serial_number="SN-2")
    assert spare in visible(Unit, person)
    deploy(spare, registry.version, registry.other_room, datetime(2026, 1, 1))
    assert spare not in visible(Unit, person)


def test_an_administrator_of_one_site_changes_neither_people_nor_shared_records(registry, api_as):
    api = api_as(sites=[registry.site])
    assert api.patch(f"/api/v1/people/{api.user.pk}/", {"sites": []}).status_code == 403
    assert api.patch(f"/api/v1/versions/{registry.version.pk}/", {"declared_rate": 50}).status_code == 403
