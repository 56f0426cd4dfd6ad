from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from surveillance.monitoring import charts, handling
from surveillance.monitoring.models import Pending, Stream
from surveillance.monitoring.updating import catch_up
from surveillance.plans.plans import sign_plan
from tests.surveillance.monitoring.watched import HIGH, PLAN, USUAL, amend, another_unit, count, day


def addresses(watched, alert):
    unit, version = (Stream.objects.filter(kind=kind).last().pk for kind in ("unit", "version"))
    return [
        f"/alerts/{alert.pk}/",
        f"/monitoring/sites/{watched.site.pk}/units/{watched.unit.pk}/",
        f"/monitoring/charts/{version}/",
        f"/plans/{watched.plan.pk}/",
        f"/plans/baselines/{watched.baseline.pk}/",
        f"/api/v1/alerts/{alert.pk}/",
        f"/api/v1/streams/{version}/",
        f"/api/v1/streams/{unit}/points/",
        f"/api/v1/plans/{watched.plan.pk}/",
        f"/api/v1/baselines/{watched.baseline.pk}/",
    ]


LISTS = ["/monitoring/", "/monitoring/charts/", "/alerts/", "/plans/", "/plans/baselines/"]
LISTS += [f"/api/v1/{name}/" for name in ("alerts", "streams", "plans", "baselines", "monitoring/units")]


def state(client):
    catch_up()
    return client.get("/api/v1/monitoring/units/").json()["results"][0]["state"]


def test_a_site_without_a_plan_is_told_that_nothing_is_watched(registry, client_as):
    client = client_as("officer")
    for url in ("/", "/monitoring/", f"/monitoring/sites/{registry.site.pk}/units/{registry.unit.pk}/"):
        assert "Nothing is watched at" in client.get(url).text
    assert state(client) == "no_plan"


def test_a_unit_is_never_called_quiet_without_a_baseline_and_recent_data(registry, signer, client_as):
    client, recent = client_as("officer"), (timezone.now() - day(12)).days
    sign_plan(signer, registry.site, **PLAN)
    assert state(client) == "no_data"
    count(registry.room, USUAL[:9], recent)
    assert state(client) == "collecting"
    assert "only 0 of 1 unit can be judged" in client.get("/monitoring/").text
    count(registry.room, USUAL[9:], recent + 9)
    assert state(client) == "ready"
    url = f"/plans/sites/{registry.site.pk}/units/{registry.unit.pk}/baseline/"
    client.post(url, {"seen": client.get(url).context["form"].initial["seen"], "password": "seven green herons"})
    assert state(client) == "waiting"
    count(registry.room, USUAL[:1], recent + 10)
    assert state(client) == "watched"
    assert client.get("/api/v1/monitoring/needs/").json() == []
    count(registry.room, USUAL[:1], recent + 11)
    Pending.objects.update(noted_at=timezone.now() - timedelta(hours=1))
    assert "The monitors are behind" in client.get("/monitoring/").text


def test_people_of_another_site_see_nothing_of_it(alert, watched, client_as):
    client = client_as("officer", sites=[watched.other_site])
    for url in addresses(watched, alert):
        assert client.get(url).status_code == 404, url
    for url in LISTS:
        text = client.get(url).text
        assert "SN-1" not in text and "North" not in text and '"results":[{' not in text, url
    assert client.post(f"/alerts/{alert.pk}/take-up/", {"owner": client.user.pk}).status_code == 404
    assert client.get("/api/v1/monitoring/needs/").json() == []


def test_no_page_takes_more_queries_with_more_data(alert, watched, signer, client_as):
    client = client_as("officer")
    amend(watched.version, declared_rate=50)

    def queries():
        catch_up()
        found = {}
        for url in addresses(watched, alert) + LISTS:
            assert client.get(url).status_code == 200, url
            with CaptureQueriesContext(connection) as made:
                client.get(url)
            found[url] = len(made)
        return found

    _, room = another_unit(watched, signer, "SN-2", USUAL)
    count(room, HIGH)
    few = queries()
    _, room = another_unit(watched, signer, "SN-3", USUAL)
    count(room, [0, 0, 0, *HIGH])
    count(watched.room, HIGH, 18)
    handling.add_note(alert, signer.user, "More")
    assert queries() == few


def test_a_versions_chart_gives_its_declared_rate(watched, client_as):
    amend(watched.version, declared_rate=5)
    catch_up()
    text = client_as("auditor").get(Stream.objects.get(kind="version").get_absolute_url()).text
    assert "declares 5% of frames over the whole examination" in text and "does not lie wholly over" in text


def test_users_text_stays_text(alert, watched, signer, client_as):
    handling.add_note(alert, signer.user, "<b>note</b>")
    amend(watched.unit, serial_number="<b>$x^$</b>")
    client = client_as("auditor")
    for url in (f"/alerts/{alert.pk}/", "/monitoring/"):
        text = client.get(url).text
        assert "&lt;b&gt;" in text and "<b>" not in text


@pytest.mark.parametrize("query", ["site=x", "state=none", "page=99"])
def test_the_dashboard_survives_bad_filters(watched, client_as, query):
    assert client_as("officer").get(f"/monitoring/?{query}").status_code == 200


def test_a_chart_keeps_to_its_period_and_an_empty_one_says_no_data(alert, watched):
    stream = Stream.objects.get(kind="version")
    drawn = charts.stream_svg(stream, since=day(12), until=day(14))
    assert "2026-01-17" in drawn and "2026-01-18" in drawn and "2026-01-19" not in drawn
    assert "No data" in charts.stream_svg(stream, until=day(1))
