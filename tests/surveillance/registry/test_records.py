from datetime import datetime

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit import trail
from surveillance.registry.deployments import deploy, take_out_of_service
from surveillance.registry.models import Deployment, Product, Room, Site, Unit, Vendor
from surveillance.registry.records import delete_record, register, save_record


def test_a_record_in_use_is_retired_and_not_deleted(registry, client_as, api_as):
    take_out_of_service([registry.unit], datetime(2026, 2, 1))
    assert "retired but not deleted" in api_as().delete(f"/api/v1/units/{registry.unit.pk}/").text
    client, url = client_as(), f"/registry/units/{registry.unit.pk}/remove/"
    assert client.get(url).context["submit"] == "Retire"
    client.post(url, {"do": "Retire", "reason": "Sold"})
    assert trail.history(registry.unit).values_list("action", "reason").first() == ("retired", "Sold")
    with pytest.raises(ValidationError, match="is retired"):
        deploy(Unit.objects.get(), registry.version, registry.room, datetime(2026, 3, 1))
    deploy(Unit.objects.get(), registry.version, registry.room, datetime(2025, 3, 1), datetime(2025, 4, 1))
    client.post(url, {"do": "Reinstate"})
    assert not Unit.objects.get().retired


def test_an_unused_record_is_deleted_and_the_trail_keeps_it(registry, client_as, audit_problems):
    client_as().post(f"/registry/rooms/{registry.other_room.pk}/remove/", {"do": "Delete"})
    assert list(Room.objects.all()) == [registry.room]
    assert trail.history(registry.other_room).first().values_before["name"] == "Room 9"
    assert audit_problems() == []


def test_a_site_that_somebody_is_limited_to_is_in_use(make_user):
    site = register(Site, name="Empty", time_zone="UTC")
    make_user(sites=[site])
    with pytest.raises(ValidationError, match="has people"):
        delete_record(site)


@pytest.mark.parametrize("name", ["vendor", "product", "version", "site", "room", "unit"])
def test_what_is_running_cannot_be_retired(registry, name):
    record = getattr(registry, name)
    record.retired = True
    with pytest.raises(ValidationError, match="still in use"):
        save_record(record)


def test_a_used_room_cannot_change_site(registry):
    registry.room.site = registry.other_site
    with pytest.raises(ValidationError, match="site cannot change"):
        save_record(registry.room)


@pytest.mark.parametrize(
    ("plural", "values", "cause"),
    [
        ("vendors", {"name": "ACME"}, "already a vendor"),
        ("sites", {"name": "East", "time_zone": "Berlin"}, "not a time zone"),
        ("versions", {"name": "3", "udi_di": "09506000134353"}, "check digit"),
        ("versions", {"name": "3", "declared_rate": 101}, "over 100%"),
        ("contacts", {"name": "Vi", "email": "nobody"}, "valid email"),
    ],
)
def test_page_api_and_admin_refuse_alike(registry, client_as, api_as, plural, values, cause):
    defaults = {"declared_measure": "fpd_percent", "declared_span": "examination", "declared_shortest_event_s": 0}
    values = defaults | {"product": registry.product.pk, "vendor": registry.vendor.pk} | values
    model = "softwareversion" if plural == "versions" else plural[:-1]
    assert cause in client_as().post(f"/registry/{plural}/add/", values).text
    assert cause in client_as().post(f"/admin/registry/{model}/add/", values).text
    assert cause in api_as().post(f"/api/v1/{plural}/", values).text


def test_the_admin_is_audited_and_keeps_the_rules(registry, client_as, audit_problems):
    client, url = client_as(), f"/admin/registry/vendor/{registry.vendor.pk}/"
    client.post(f"{url}change/", {"name": "Acme plc", "reason": "Renamed"})
    entry = trail.history(registry.vendor).first()
    assert (entry.channel, entry.actor_id, entry.reason) == ("admin", client.user.pk, "Renamed")
    assert "still in use" in client.post(f"{url}change/", {"name": "Acme plc", "retired": "on"}).text
    assert client.post(f"{url}delete/", {"post": "yes"}).status_code == 403
    client.post(f"/admin/registry/room/{registry.other_room.pk}/delete/", {"post": "yes"})
    assert trail.history(registry.other_room).first().action == "deleted"

    earlier = {name: getattr(registry, name).pk for name in ("unit", "version", "room")}
    earlier |= {"started_at_0": "2025-01-01", "started_at_1": "08:00"}
    assert "overlaps" in client.post("/admin/registry/deployment/add/", earlier).text
    client.post("/admin/registry/deployment/add/", earlier | {"ended_at_0": "2025-06-01", "ended_at_1": "08:00"})
    assert Deployment.objects.count() == 2
    assert audit_problems() == []


def test_the_admins_choices_take_no_query_each(registry, client_as, django_assert_max_num_queries):
    client, url = client_as(), "/admin/registry/deployment/add/"
    with CaptureQueriesContext(connection) as few:
        client.get(url)
    most = len(few)
    for number in range(10):
        register(Unit, product=registry.unit.product, serial_number=f"More {number}")
    with django_assert_max_num_queries(most):
        assert "More 9" in client.get(url).text


def test_registering_a_detector_reuses_known_names(registry, client_as):
    values = {
        "vendor": "acme",
        "product": "polypeye",
        "version": "2.0",
        "unit": "SN-2",
        "started_at": "2026-01-05T08:00",
    }
    client = client_as()
    assert "overlaps" in client.post("/registry/units/register/", values | {"room": registry.room.pk}).text
    assert Unit.objects.count() == 1
    client.post("/registry/units/register/", values | {"room": registry.other_room.pk})
    assert Deployment.objects.get(unit__serial_number="SN-2").version == registry.next_version
    assert (Vendor.objects.count(), Product.objects.count()) == (1, 1)


def test_no_page_asks_more_of_the_database_as_it_grows(registry, client_as):
    client = client_as(sites=[registry.site])
    pages = [
        "units/",
        "versions/",
        "rooms/",
        "units/deployments/",
        "units/upgrade/",
        "units/move/",
        "tables/deployments.csv",
    ]
    pages += ["units/deployments/add/", f"products/{registry.product.pk}/", f"versions/{registry.version.pk}/"]
    urls = ["/", "/trail/", "/api/v1/deployments/", "/api/v1/units/", *(f"/registry/{page}" for page in pages)]

    def queries(url):
        with CaptureQueriesContext(connection) as captured:
            assert client.get(url).status_code == 200
        return sum("django_session" not in query["sql"] and "SAVEPOINT" not in query["sql"] for query in captured)

    before = {url: queries(url) for url in urls}
    for number in range(4):
        unit = register(Unit, product=registry.product, serial_number=f"N{number}")
        deploy(unit, registry.version, register(Room, site=registry.site, name=f"R{number}"), datetime(2026, 1, 1))
    assert {url: queries(url) for url in urls} == before
