from playwright.sync_api import expect

from tests import menu

TABLE = """site;room;vendor;product;serial number;version;from
North;Room 2;Acme;PolypEye;SN-2;1.0;13.01.2026 08:00
North;Room 3;Acme;PolypEye;SN-3;1.0;{}
"""


def test_import_upgrade_and_correct(registry, page_as, live_server, screenshot):
    page = page_as("administrator", name="Ada Admin")
    page.goto(live_server.url)
    menu.choose(page, "Registry", "Import and export")
    screenshot("tables")
    page.get_by_role("link", name="Import deployments").click()
    for last_cell, outcome in (("soon", "Row 3, column started_at"), ("14.01.2026 08:00", "6 new")):
        file = {"name": "units.csv", "mimeType": "text/csv", "buffer": TABLE.format(last_cell).encode()}
        page.get_by_label("Table").set_input_files(file)
        page.get_by_role("button", name="Preview").click()
        page.get_by_text(outcome).wait_for()
    screenshot("import")
    page.get_by_role("button", name="Confirm import").click()
    page.get_by_text("Imported: 6 new").wait_for()

    menu.choose(page, "Registry", "Units")
    page.get_by_role("link", name="Record an upgrade").click()
    for serial in ("SN-1", "SN-2"):
        page.get_by_label(serial).press("Space")
    page.get_by_label("New version").select_option(label="PolypEye 2.0")
    page.get_by_label("When").fill("2026-06-01T07:30")
    screenshot("upgrade")
    page.get_by_label("Reason").press("Enter")
    expect(page.get_by_role("cell", name="2.0", exact=True)).to_have_count(2, timeout=60_000)
    screenshot("units")

    page.get_by_role("link", name="SN-1").click()
    page.locator(".versions").get_by_role("link", name="2.0").click()
    page.get_by_role("link", name="Correct").click()
    page.get_by_label("From").fill("2026-05-18T07:30")
    page.get_by_label("Reason").fill("The engineer's sheet says May")
    page.get_by_role("button", name="Preview").click()
    page.get_by_text("This is a preview").wait_for()
    screenshot("correct")
    page.get_by_role("button", name="Confirm the correction").click()
    page.get_by_role("link", name="2026-05-18 07:30 CEST").wait_for()
    screenshot("unit")

    menu.choose(page, "Administration", "Audit trail")
    page.get_by_label("Search").fill("engineer")
    page.get_by_label("Search").press("Enter")
    # Both deployments have changed, and so has the day of their upgrade.
    expect(page.get_by_text("Reason: The engineer's sheet says May")).to_have_count(3, timeout=60_000)
    expect(page.get_by_role("row").filter(has_text="PolypEye 1.0 to 2.0 at North")).to_have_count(1)
    screenshot("trail")
