"""An officer, a vendor and an inspector's host, each through their pages."""

from datetime import timedelta

from django.urls import reverse

from reports import tasks
from reports.models import Report
from surveillance.registry.deployments import record_upgrade
from surveillance.registry.models import Contact
from surveillance.registry.records import register
from tests.conftest import PASSWORD
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.drift.counted import AFTER, BEFORE, UPGRADE

TABLET = {"width": 820, "height": 1100}


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("main").get_by_role("link", name=name).first.press("Enter")


def send(page, button, **fields):
    for label, value in fields.items():
        page.locator(f"#id_{label}").fill(value)
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).press("Enter")
    return page.inner_text("main")


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return {"name": download.value.suggested_filename, "mimeType": "", "buffer": download.value.path().read_bytes()}


def test_from_a_draft_to_a_vendors_dispute_and_an_export(registry, page_as, live_server, screenshot):
    record_upgrade([registry.unit], registry.next_version, UPGRADE)
    register(Contact, vendor=registry.vendor, name="Vigilance", email="vigilance@acme.example")
    make_procedures(registry.room, BEFORE, [6, 9, 5, 12, 8], frames=120, events=1)
    make_procedures(registry.room, AFTER, [30, 22, 26, 35], frames=120, events=1)
    make_procedures(registry.room, AFTER + timedelta(days=9), [40], events=2, playable=True)

    def visit(role, url, **values):
        page = page_as(role, **values)
        page.goto(live_server.url + url)
        return page

    page = visit("officer", reverse("reports:reports"), name="吉田 Nguyễn")
    follow(page, "Draft a periodic report")
    page.get_by_label("Product").select_option(label="PolypEye")
    said = send(page, "Draft", first_month="2026-02", last_month="2026-03", conclusion="Worst on SN-1.")
    assert "“SN-1” is a serial number" in said
    assert "2.0 raises more false positives" in send(page, "Draft", conclusion="We ask for a correction.")
    assert "not your password" in send(page, "Sign and issue", password="wrong")
    screenshot("report-draft")
    assert "signed, sealed and issued" in send(page, "Sign and issue", password=PASSWORD)
    screenshot("report-issued")
    number = Report.objects.get().number

    page.set_viewport_size(TABLET)
    visit("vendor", "/", vendor=registry.vendor, name="Vendor's engineer")
    screenshot("portal")
    follow(page, number)
    portal, pdf = page.url.removeprefix(live_server.url), downloaded(page, "Download PDF")
    assert "Receipt was acknowledged" in send(page, "Acknowledge receipt")
    follow(page, "Dispute")
    assert "is due to answer by" in send(page, "Send", grounds="The colons were dirtier.\nPlease show us.")
    follow(page, "upload it here")
    for content, verdict in (
        (pdf["buffer"], "is verified"),
        (b"words", "not a PDF"),
        (pdf["buffer"] + b"\n", "is NOT verified"),
    ):
        page.get_by_label("Report or export").set_input_files(pdf | {"buffer": content})
        assert verdict in send(page, "Check")
    screenshot("report-check")

    visit("officer", "/")
    follow(page, "1 open dispute")
    screenshot("disputes")
    page.locator("tbody a").first.click()
    follow(page, "Release a clip")
    follow(page, "Event")
    assert "Play the clip first" in send(page, "Sign and release", password=PASSWORD)
    with page.expect_response("**/clip/"):
        page.locator("video").press("Space")
    assert "The clip is released" in send(page, "Sign and release", password=PASSWORD)
    follow(page, "Sign the outcome")
    page.get_by_label("Report upheld").check()
    assert "uphold the report" in send(page, "Sign and send", answer="Image quality was the same.", password=PASSWORD)

    page.goto(live_server.url + reverse("reports:schedules"))
    follow(page, "Add a schedule")
    page.get_by_label("Product").select_option(label="PolypEye")
    assert "Running" in send(page, "Save")
    page.goto(live_server.url + reverse("reports:exports"))
    follow(page, "Export a period")
    send(page, "Export", first_day="2026-01-01")
    tasks.make_exports()
    export = downloaded(page, "Download (")
    follow(page, "Check a report")
    page.get_by_label("Report or export").set_input_files(export)
    assert "is verified" in send(page, "Check")
    follow(page, "Seal")

    visit("vendor", portal, vendor=registry.vendor)
    assert "Image quality was the same." in page.inner_text("main")
    assert page.request.get(live_server.url + page.locator("video").get_attribute("src")).ok
    screenshot("portal-report")
