"""What the applications together tell each person, and how one record leads to the next."""

import re

import pytest
from django.urls import reverse

from reports.delivery import acknowledge, send_to_new_contacts
from reports.disputes import raise_dispute
from reports.drafting import draft_report
from reports.orders import Order
from surveillance.drift.models import Upgrade
from surveillance.drift.tasks import sweep
from surveillance.monitoring.models import Note
from surveillance.monitoring.updating import catch_up
from surveillance.plans.baselines import propose, sign_baseline
from surveillance.plans.plans import sign_plan
from surveillance.registry.deployments import record_upgrade
from surveillance.registry.models import Contact
from surveillance.registry.records import register
from tests.reports.reported import issued, sections
from tests.surveillance.monitoring import watched


def needs(client):
    return " ".join(re.findall(r'<ul class="needs">.*?</ul>', client.get("/").text, re.S))


def related(client, record):
    bar = re.search(r'<nav class="related".*?</nav>', client.get(record.get_absolute_url()).text)
    return re.findall(r'href="(.*?)"', bar[0]) if bar else []


@pytest.fixture
def upgraded(registry, signer):
    """An upgrade that is decided for the worse, and its alert."""
    watched.count(registry.room, watched.USUAL, 0)
    watched.watch(registry, signer, upgrade_procedures=5)
    record_upgrade([registry.unit], registry.next_version, watched.day(9.5))
    watched.count(registry.room, watched.HIGH)
    (registry.alert,) = watched.alerts()
    sweep()
    registry.upgrade = Upgrade.objects.get()
    return registry


def test_the_needs_follow_an_upgrade_from_its_alert_to_a_dispute(upgraded, signer, client_as):
    officer, vendor = client_as("officer"), client_as("vendor", vendor=upgraded.vendor)
    assert f'"{upgraded.alert.get_absolute_url()}">1 alert is waiting to be taken up' in needs(officer)
    assert "has no report yet" in needs(officer)

    draft = draft_report(Order("upgrade", upgrade=upgraded.upgrade))
    assert "has no report yet" not in needs(officer)
    assert "1 draft report waits for a signature" in needs(officer)
    assert "mailed to nobody" in officer.get(draft.get_absolute_url()).text
    assert needs(vendor) == ""

    report = issued(draft, signer)
    assert "draft report" not in needs(officer)
    assert "mailed to nobody" in needs(officer)
    register(Contact, vendor=upgraded.vendor, name="Vigilance", email="vigilance@acme.example")
    send_to_new_contacts(report)
    assert "mailed to nobody" not in needs(officer)
    assert "1 report waits for you to acknowledge" in needs(vendor)
    assert needs(client_as("vendor")) == ""

    acknowledge(report, vendor.user)
    raise_dispute(report, vendor.user, "The colons were dirty.")
    assert needs(vendor) == ""
    assert "1 open dispute" in needs(officer)
    assert needs(client_as("officer", sites=[upgraded.other_site])) == needs(client_as("reviewer")) == ""


def test_an_alert_its_upgrade_and_their_report_lead_to_each_other(upgraded, signer, client_as):
    officer, alert, upgrade = client_as("officer"), upgraded.alert, upgraded.upgrade
    draft = draft_report(Order("upgrade", upgrade=upgrade))
    assert related(officer, alert) == related(officer, upgraded.next_version) == [upgrade.get_absolute_url()]
    assert set(related(officer, upgrade)) == {alert.get_absolute_url(), draft.get_absolute_url()}
    assert related(client_as("reviewer"), upgrade) == [alert.get_absolute_url()]
    report = issued(draft, signer)
    assert set(related(officer, upgrade)) == {alert.get_absolute_url(), report.get_absolute_url()}
    assert related(officer, upgraded.unit) == [reverse("monitoring:unit", args=[upgraded.site.pk, upgraded.unit.pk])]
    assert related(client_as("officer", sites=[upgraded.other_site]), upgraded.next_version) == []


def test_a_baseline_that_was_just_signed_is_not_asked_for_again(registry, signer, client_as):
    officer = client_as("officer")
    watched.count(registry.room, watched.USUAL, 0)
    sign_plan(signer, registry.site, **watched.PLAN)
    catch_up()
    assert "A baseline waits" in needs(officer)
    sign_baseline(signer, propose(registry.unit, registry.site))
    assert "A baseline waits" not in needs(officer)


def test_a_report_does_not_deny_a_plan_that_came_after_its_upgrade(registry, signer):
    watched.count(registry.room, watched.USUAL, 0)
    record_upgrade([registry.unit], registry.next_version, watched.day(9.5))
    watched.count(registry.room, watched.HIGH * 5)
    sweep()
    order = Order("upgrade", upgrade=Upgrade.objects.get())
    assert "nothing was monitored" in sections(draft_report(order))["Plan"]
    watched.watch(registry, signer)
    plan = sections(draft_report(order))["Plan"]
    assert ("nothing was monitored" in plan, "a plan signed since" in plan) == (False, True)


def test_the_menu_fits_a_laptop_and_a_form_is_sent_once(upgraded, page_as, live_server, screenshot):
    page = page_as("officer")
    page.set_viewport_size({"width": 1360, "height": 720})
    page.goto(live_server.url + reverse("registry:unit-list"))
    assert page.evaluate("(nav => nav.scrollHeight <= nav.clientHeight)(document.querySelector('.side nav'))")
    assert page.get_by_role("link", name="Sites", exact=True).is_visible()
    screenshot("menu")

    page.goto(live_server.url + upgraded.alert.get_absolute_url())
    page.get_by_label("Add a note").fill("Once")
    with page.expect_navigation():
        stopped = page.get_by_role("button", name="Save the note").evaluate(
            """button => {
              const stopped = [];
              addEventListener("submit", (event) => stopped.push(event.defaultPrevented));
              button.click(); button.click();
              return stopped;
            }"""
        )
    assert stopped == [False, True]
    assert Note.objects.filter(text="Once").count() == 1
