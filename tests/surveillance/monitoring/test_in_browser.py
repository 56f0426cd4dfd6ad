import re
from datetime import timedelta
from unittest.mock import patch

from django.utils import timezone
from playwright.sync_api import expect

from surveillance.monitoring import tasks
from surveillance.monitoring.updating import catch_up
from surveillance.registry.deployments import record_upgrade
from tests.conftest import PASSWORD
from tests.surveillance.analyses.made import make_procedures

expect.set_options(timeout=60_000)
USUAL = [12, 9, 15, 10, 14, 7, 17, 11, 13, 12]
QUALITIES = [4.4, 3.6, 4.8, 3.9, 4.1, 3.4, 4.6, 4.0, 3.7, 4.3]


def test_from_no_plan_through_an_upgrade_to_a_signed_closing(registry, page_as, live_server, screenshot):
    start, today = timezone.now() - timedelta(days=24), f"{timezone.localdate(timezone=registry.site.zone)}"

    def record(first, flagged, **options):
        qualities = (2 * QUALITIES)[: len(flagged)]
        make_procedures(registry.room, start + timedelta(first), flagged, frames=120, quality=qualities, **options)

    def press(role, name):
        page.get_by_role(role, name=name).first.press("Enter")

    def fill(**values):
        for label, value in values.items():
            page.get_by_label(label.replace("_", " ")).fill(value)

    record(0, USUAL)
    page = page_as("officer", name="Nguyễn Thị Mai")
    page.goto(live_server.url)
    screenshot("monitoring-no-plan")
    press("link", "Nothing is watched at North")
    page.get_by_role("row", name="North").get_by_role("link", name="Review and sign").press("Enter")
    expect(page.locator("#outlook")).to_contain_text("one false alarm a year")
    fill(Procedures_in_a_baseline="10", Least_endoscopists="1", false_alarms_a_year="2", Your_password=PASSWORD)
    expect(page.locator("#outlook")).to_contain_text("2 false alarms a year")
    screenshot("plan-sign")
    press("button", "Sign the plan")
    expect(page.locator(".signatures")).to_contain_text("Nguyễn Thị Mai signed at")
    screenshot("plan")

    press("link", "Monitoring")
    press("link", "A baseline waits for a signature")
    press("link", "Review the proposed baseline")
    fill(Your_password=PASSWORD)
    screenshot("baseline-proposal")
    press("button", "Sign the baseline")
    expect(page.get_by_role("status")).to_contain_text("The baseline is signed")

    with patch.object(tasks.update_monitors, "delay"):
        record(10, USUAL[2:])
        record_upgrade([registry.unit], registry.next_version, start + timedelta(17.5))
        record(18, [38, 45, 31, 52], events=2)
        record(22, [60, 55], events=2, playable=True)
    catch_up()
    press("link", "Monitoring")
    screenshot("monitoring")
    press("link", "PolypEye SN-1")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Rise in false positives")
    expect(page.get_by_role("link", name="PolypEye SN-1: version 2.0")).to_be_visible()
    page.locator(".worst img").first.scroll_into_view_if_needed()
    expect(page.locator(".worst img").first).not_to_have_js_property("naturalWidth", 0)
    screenshot("alert-open")
    alert_url = page.url
    page.locator(".marks a").last.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Procedure")
    press("link", "On its chart")
    expect(page.locator("figcaption")).to_contain_text("version 2.0")
    screenshot("chart")

    page.goto(alert_url)
    press("link", "Take it up")
    press("button", "Start the investigation")
    fill(Add_a_note="The rise follows the upgrade. I have rung the vendor.")
    press("button", "Save the note")
    press("link", "Plan an action")
    fill(What_will_be_done="Roll back to 1.0", Done_by=today, How_its_effect="No alarm", Effect_checked_by=today)
    press("button", "Save")
    press("link", "Record action 1 as done")
    fill(What_was_done="Rolled back")
    press("button", "Save")
    press("link", "Decide on reportability")
    page.get_by_label("Reportable", exact=True).press("Space")
    fill(Reasons="A significant trend")
    press("button", "Save")
    expect(page.get_by_text("Choose the deadline that applies.")).to_be_visible()
    screenshot("decision")
    page.get_by_label("Deadline").select_option("15_days")
    press("button", "Save")
    press("link", "Close and sign")
    page.get_by_label("The device changed").press("Space")
    fill(Reason="Version 2.0 fires on bubbles.", Your_password="a guess")
    press("button", "Sign and close")
    expect(page.get_by_text("That is not your password")).to_be_visible()
    screenshot("closing")
    fill(Your_password=PASSWORD)
    press("button", "Sign and close")
    expect(page.locator(".signatures")).to_contain_text(re.compile(r"Mai signed at .* UTC: I have investigated"))
    press("link", "Check the effect of action 1")
    page.get_by_label("Effective", exact=True).press("Space")
    fill(What_the_check_showed="No alarm since")
    press("button", "Save")
    expect(page.get_by_text("Send the report", exact=True).first).to_be_visible()
    page.set_viewport_size({"width": 820, "height": 1100})
    screenshot("alert-closed-tablet")
    press("link", "Monitoring")
    screenshot("monitoring-tablet")
