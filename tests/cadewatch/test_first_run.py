"""The administrator's path, in Chromium, from an empty install to a recording that is measured and counted."""

import re
from datetime import UTC, datetime

from playwright.sync_api import expect

from inference.synthetic.recording import draw_recording
from tests import menu
from tests.cadewatch.installation import Installation, eventually
from tests.conftest import PASSWORD

WORKLIST = b"room,started,procedure,lesion_seen\nRoom 1,2026-03-25 09:00,Colonoscopy,no\n"


def fill(page, values):
    for label, value in values.items():
        field = page.get_by_label(re.compile(rf"^\s*{label}\s*(optional)?:?\s*$"))
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(label=value)
        else:
            field.fill(value)


def submit(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).press("Enter")


def start(page, step):
    page.get_by_role("link", name=f"Start: {step}").press("Enter")


def test_the_checklist_leads_to_a_counted_procedure(tmp_path, page, screenshot, mail_server, settings):
    recorder = tmp_path / "recorder"
    recorder.mkdir()
    draw_recording(recorder / "V0001.mp4", seconds=3, seed=1, created_at=datetime(2026, 3, 25, 8, tzinfo=UTC))
    installation = Installation(tmp_path, EMAIL_URL=f"smtp://127.0.0.1:{settings.EMAIL_PORT}")
    with installation.serving():
        page.goto(installation.printed(r"(http://\S+/setup/\S+)\n"))
        fill(page, {"Full name": "Ada Admin", "Email": "ada@example.org", "Password": PASSWORD})
        fill(page, {"Password again": PASSWORD})
        screenshot("first-1-welcome")
        submit(page, "Create the administrator")
        screenshot("first-2-checklist")

        start(page, "Add your site")
        fill(page, {"Name": "North", "Time zone": "Europe/Berlin", "Rooms": "Room 1\nRoom 2"})
        submit(page, "Add")

        start(page, "Register a detector")
        fill(page, {"Vendor": "Acme", "Product": "PolypEye", "Software version": "1.0", "UDI-DI": "09506000134352"})
        fill(page, {"Serial number": "SN-1", "Room": "Room 1, North", "Running there since": "2026-01-01T08:00"})
        screenshot("first-3-detector")
        submit(page, "Register")

        start(page, "Connect a recorder")
        fill(page, {"Name": "Recorder 1", "Room": "Room 1, North", "Folder": str(recorder)})
        page.locator("[name=settle_s]").fill("0")
        with page.expect_navigation():
            page.locator("[name=folder]").press("Enter")

        start(page, "Say which examinations")
        page.get_by_label("Table").set_input_files({"name": "list.csv", "mimeType": "text/csv", "buffer": WORKLIST})
        page.get_by_role("button", name="Preview").press("Enter")
        submit(page, "Confirm import")

        def counted():
            page.goto(installation.url)
            return page.get_by_text("5 of 6 done").count()

        eventually(counted)
        screenshot("first-4-measured")

        menu.choose(page, "Registry", "Units")
        page.get_by_role("link", name="2026-01-01 08:00 CET", exact=True).press("Enter")
        page.get_by_role("link", name="Correct", exact=True).press("Enter")
        fill(page, {"From": "2026-04-01T08:00", "Reason": "It may have come later"})
        submit(page, "Preview")
        page.get_by_role("link", name="2026-03-25 09:00").wait_for()
        screenshot("first-5-correction")
        assert counted()

        start(page, "Invite a quality officer")
        fill(page, {"Full name": "Nguyễn Thị An", "Email": "an@example.org"})
        submit(page, "Invite")
        expect(page.get_by_text("Get recordings measured")).to_have_count(0)
        submit(page, "Sign out")

        page.goto(re.search(r"http://\S+", eventually(lambda: mail_server)[0].get_content())[0])
        for field in page.locator("[type=password]").all():
            field.fill("a quiet violet kettle")
        submit(page, "Save password")
        page.get_by_role("link", name="Procedures", exact=True).press("Enter")
        page.get_by_text("2026-03-25 09:00").wait_for()
        screenshot("first-6-procedures")

    assert "Traceback" not in installation.log.read_text()
    assert "The audit trail is whole" in installation.run("audit", "verify").stdout
