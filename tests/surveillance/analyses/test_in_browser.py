import shutil

from playwright.sync_api import expect

from surveillance.analyses.models import Tally
from tests import menu
from tests.surveillance.analyses.measurements import flagged_frames
from tests.surveillance.intake.recorder import after, clip

expect.set_options(timeout=60_000)


def test_from_upload_through_the_inbox_to_the_procedure(registry, page_as, live_server, screenshot, tmp_path):
    case = tmp_path / "cases" / "20260304_100000_MVR1"
    case.mkdir(parents=True)
    first, second = clip(seconds=4), clip(after(seconds=4), seed=2)
    shutil.copy(first[0], case / "V0001.mp4")
    shutil.copy(second[0], case / "V0001-001.mp4")
    shutil.copy(second[0], case / "W0001.mp4")
    (case / "report.pdf").write_text("not a recording")
    (case.parent / "cut off.mp4").write_bytes(first[0].read_bytes()[:9000])
    page = page_as("officer")

    page.goto(f"{live_server.url}/intake/upload/")
    page.get_by_label("Room").select_option(str(registry.room.pk))
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_have_text("Choose at least one recording.")
    page.get_by_label("Or a whole folder").set_input_files(case.parent)
    page.get_by_role("button", name="Upload").click()
    outcomes = ["Taken", "Taken", "A second channel, left out", "Held as damaged: the file is cut off"]
    expect(page.locator("#uploads .badge")).to_contain_text(outcomes)
    screenshot("upload")

    menu.choose(page, "Intake", "Inbox")
    screenshot("inbox")
    page.get_by_role("link", name="Not known to be polyp-free").click()
    page.get_by_role("checkbox").press("Space")
    page.get_by_role("button", name="Correct the selected").press("Enter")
    page.get_by_label("Finding optional").select_option("polyp_free")
    page.get_by_label("Reason").fill("Checked against the report")
    screenshot("fix")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("status")).to_have_text("Corrected 1 procedure.")

    page.get_by_role("link", name="Procedures", exact=True).click()
    screenshot("procedures")
    page.get_by_role("row").filter(has_text="Counts").get_by_role("link", name="Procedure").click()
    expect(page.locator(".figures").first).to_contain_text(f"{flagged_frames(first[0], second[0])} of 180 measured")

    page.get_by_role("link", name="Mark the withdrawal").click()
    page.get_by_label("Position").fill("2.9")
    page.get_by_label("Position").press("ArrowRight")
    page.get_by_role("button", name="Starts here").click()
    expect(page.get_by_label("Withdrawal starts at")).to_have_value("0:03")
    expect(page.locator("#still")).not_to_have_js_property("naturalWidth", 0)
    screenshot("withdrawal")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("row", name="Withdrawal").first).to_be_visible()
    assert Tally.objects.get(span="withdrawal").frames == 90

    for picture in page.locator("figure img").all():
        picture.scroll_into_view_if_needed()
        expect(picture).not_to_have_js_property("naturalWidth", 0)
    screenshot("procedure")
    page.get_by_role("link", name="Play clip").first.press("Enter")
    expect(page.locator("figure video")).not_to_have_js_property("currentTime", 0)
