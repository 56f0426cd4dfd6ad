from pathlib import Path

from playwright.sync_api import expect

from reports.seals import current_seal
from reports.verification import verify_report
from tests.surveillance.stats.validation.tables import as_csv, invented


def test_from_a_table_to_a_sealed_pdf(page_as, live_server, screenshot):
    page = page_as("officer")
    page.goto(f"{live_server.url}/studies/")
    screenshot("studies-empty")
    page.get_by_role("link", name="New study").click()
    table = {"name": "cases.csv", "mimeType": "text/csv", "buffer": as_csv(invented())}
    page.get_by_label("Table of cases").set_input_files(table)
    page.get_by_label("Title").fill("Invented reader study")
    page.get_by_label("Truth").select_option("histology")
    expect(page.get_by_label("neoplasm")).to_be_visible()

    def tick(group, *names):
        for name in names:
            page.get_by_role("group", name=group, exact=True).get_by_label(name, exact=True).check()

    tick("Scores", "old", "new")
    page.get_by_role("button", name="Run the study").click()
    expect(page.get_by_role("alert")).to_contain_text("give both")
    tick("Positive", "neoplasm")
    for heading in ("Cut-offs, prevalence", "Reader study", "Agreement and clinical grade"):
        page.locator("summary", has_text=heading).click()
    page.locator("#id_gate").select_option("quality")
    page.get_by_label("passes above").fill("2")
    page.locator("#id_device").select_option("device")
    tick("Experts", "E1", "E2", "E3")
    tick("Non-experts", "N1", "N2")
    page.locator("#id_grade").select_option("grade")
    screenshot("study-form")
    page.get_by_role("button", name="Run the study").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Invented reader study", timeout=60_000)
    expect(page.get_by_role("heading", name="Differences between groups")).to_be_visible()
    page.get_by_role("button", name="Seal as a PDF").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download PDF").click()
    assert verify_report(Path(download.value.path()).read_bytes(), [current_seal().certificate]).passed
    page.set_viewport_size({"width": 820, "height": 1100})
    screenshot("study")
    assert page.evaluate("document.documentElement.scrollWidth") <= 820
    page.goto(f"{live_server.url}/studies/sample-size/")
    page.get_by_role("button", name="Calculate").click()
    expect(page.get_by_text("137 positive cases to analyse")).to_be_visible()
    screenshot("sample-size")
