from datetime import UTC, datetime, timedelta

import pytest

from surveillance.drift import answers
from surveillance.plans.plans import sign_plan
from surveillance.registry.deployments import deploy, record_upgrade
from surveillance.registry.models import Product, SoftwareVersion, Unit, Vendor
from surveillance.registry.records import register
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.drift.counted import (
    AFTER,
    BEFORE,
    NEW,
    OLD,
    UPGRADE,
    count,
    run_at_the_other_site,
    upgrade_for_the_worse,
)

API = "/api/v1/comparisons"


@pytest.fixture
def upgraded(registry):
    return upgrade_for_the_worse(registry)


def sides(response):
    return [(group["name"], group["flagged_frames"]) for group in response.json()["groups"]]


def test_products_take_in_every_version(upgraded, api_as, client_as):
    rival = register(Product, vendor=register(Vendor, name="Rival"), name="PolypEye")
    version, unit = register(SoftwareVersion, product=rival, name="9"), register(Unit, product=rival, serial_number="R")
    deploy(unit, version, upgraded.other_room, BEFORE - timedelta(days=1))
    count(upgraded.other_room, AFTER, [1, 2, 3, 4, 5])
    choice = {"reference": upgraded.product.pk, "compared": rival.pk}
    found = api_as().get(f"{API}/products/", choice)
    assert sides(found) == [("PolypEye (Acme)", sum(OLD + NEW)), ("PolypEye (Rival)", 15)]
    assert [group["version"] for group in found.json()["groups"]] == [None, version.pk]
    assert found.json()["summary"] in client_as().get("/compare/products/", choice).text
    assert sides(api_as().get(f"{API}/products/", choice | {"since": "2026-03-01"}))[0][1] == sum(NEW)
    unused = register(Product, vendor=upgraded.vendor, name="No versions")
    assert api_as().get(f"{API}/products/", choice | {"compared": unused.pk}).json()["verdict"] == "too_few"


def test_sites_are_compared_only_by_those_who_see_both(upgraded, api_as, client_as):
    run_at_the_other_site(upgraded, OLD)
    choice = {"reference": upgraded.site.pk, "compared": upgraded.other_site.pk, "product": upgraded.product.pk}
    choice["version"] = upgraded.next_version.pk
    found = api_as().get(f"{API}/sites/", choice)
    assert sides(found) == [("PolypEye 2.0 at North", sum(NEW)), ("PolypEye 2.0 at South", sum(OLD))]
    assert found.json()["summary"] in client_as().get("/compare/sites/", choice).text
    assert list(api_as("officer", sites=[upgraded.site]).get(f"{API}/sites/", choice).json()) == ["compared"]
    assert "Finding" not in client_as("officer", sites=[upgraded.site]).get("/compare/sites/", choice).text


def test_periods_include_both_days_on_the_sites_clock(registry, api_as):
    count(registry.room, datetime(2026, 2, 27, 23, 30, tzinfo=UTC), [1, 10, 100])
    choice = {"product": registry.product.pk, "until": "2026-02-28", "compared_since": "2026-03-01"}
    assert sides(api_as().get(f"{API}/periods/", choice)) == [
        ("PolypEye to 2026-02-28", 11),
        ("PolypEye from 2026-03-01", 100),
    ]
    in_berlin = api_as().get(f"{API}/periods/", choice | {"site": registry.site.pk})
    assert [flagged for _, flagged in sides(in_berlin)] == [1, 110]


@pytest.mark.parametrize(
    ("days", "cause"),
    [
        ({"until": "2026-03-01"}, "overlap"),
        ({"since": "2026-03-01", "until": "2026-03-09", "compared_until": "2026-03-09"}, "are the same"),
        ({"since": "2026-02-20", "until": "2026-02-01"}, "cannot end before"),
        ({"compared_until": "9999-12-31"}, "less than or equal"),
    ],
)
def test_bad_periods_are_refused(registry, api_as, client_as, days, cause):
    choice = {"product": registry.product.pk, "until": "2026-02-28", "compared_since": "2026-03-01", **days}
    refused = api_as().get(f"{API}/periods/", choice)
    assert refused.status_code == 400 and cause in refused.text
    assert cause in client_as().get("/compare/periods/", choice).text


def test_a_site_is_compared_by_its_plan(upgraded, signer, api_as):
    sign_plan(signer, upgraded.site, alpha=0.001)
    assert api_as().get(f"{API}/versions/", upgraded.choice).json()["verdict"] == "worse"
    at_site = api_as().get(f"{API}/versions/", upgraded.choice | {"site": upgraded.site.pk}).json()
    assert (at_site["verdict"], at_site["method"]["alpha"]) == ("inconclusive", 0.001)
    assert at_site["selection"]["site"] == upgraded.site.pk and "more procedure" in at_site["summary"]


@pytest.mark.parametrize(("later", "factor", "explained"), [((2, 2.5, 3, 3.5), 1, True), ((3, 3.5, 4, 4.5), 2, False)])
def test_quality_tells_dirtier_images_from_a_worse_device(registry, api_as, later, factor, explained):
    def run(start, scores, times):
        scores = [*scores, *scores]
        flagged = [times * luck * 1500 / 2**score for score, luck in zip(scores, [0.95] * 4 + [1.05] * 4, strict=True)]
        make_procedures(registry.room, start, flagged, quality=scores)

    record_upgrade([registry.unit], registry.next_version, UPGRADE)
    run(BEFORE, (3, 3.5, 4, 4.5), 1)
    run(AFTER, later, factor)
    choice = {"reference": registry.version.pk, "compared": registry.next_version.pk}
    found = api_as().get(f"{API}/versions/", choice).json()
    assert found["verdict"] == "worse" and found["ratio"] == pytest.approx(2, abs=0.05)
    assert found["quality"]["after"]["ratio"] == pytest.approx(1 if explained else 2, abs=0.05)


def test_a_page_never_waits_for_a_large_one(
    upgraded, client_as, api_as, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setattr(answers, "MOST_WHILE_WAITING", 5)
    client, api = client_as(), api_as()
    with django_capture_on_commit_callbacks(execute=True) as asked:
        assert "being worked out" in client.get("/compare/", upgraded.choice).text
        assert client.get("/compare/", upgraded.choice, headers={"HX-Request": "true"}).status_code == 204
    assert len(asked) == 1
    assert client.get("/compare/", upgraded.choice, headers={"HX-Request": "true"}).headers["HX-Refresh"]
    page = client.get("/compare/", upgraded.choice).text
    assert "raises more false positives" in page and "This is as of" not in page

    count(upgraded.room, AFTER, [1])
    assert "This is as of" in client.get("/compare/", upgraded.choice).text
    assert sides(api.get(f"{API}/versions/", upgraded.choice))[1][1] == 1 + sum(NEW[1:])
    count(upgraded.room, AFTER, [1], instrument="Other lab")
    assert api.get(f"{API}/versions/", upgraded.choice).status_code == 400
    assert "different instruments" in client.get("/compare/", upgraded.choice).text
