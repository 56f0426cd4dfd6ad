from io import BytesIO

from django.test import Client
from playwright.sync_api import expect
from pypdf import PdfReader

from reports.models import Report
from surveillance.analyses.running import run_pending
from surveillance.registry.deployments import record_upgrade
from surveillance.review.checks import check_of
from surveillance.review.models import Answer, Item, Sample
from tests import menu
from tests.conftest import PASSWORD
from tests.surveillance.intake.recorder import after
from tests.surveillance.review.reviewed import items_of

expect.set_options(timeout=60_000)


def sign_in(page, live_server, user):
    client = Client()
    client.force_login(user)
    page.context.add_cookies(
        [{"name": "sessionid", "value": client.cookies["sessionid"].value, "url": live_server.url}]
    )
    page.goto(live_server.url)


def shown(page):
    """The item on the screen, once it can be answered."""
    return Item.objects.get(token=page.locator("#screen[data-ready]").get_attribute("data-ready"))


def press(page, key_for):
    page.keyboard.press(key_for(shown(page)))


def finish(page, button):
    expect(page.get_by_role("button", name=button)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="My reviews")).to_be_visible()


def test_a_sample_goes_through_three_reviewers_and_consensus_into_a_report(
    registry,
    recorder,
    make_user,
    page,
    live_server,
    screenshot,
    audit_problems,
):
    record_upgrade([registry.unit], registry.next_version, after(60))
    for name, minutes in (("old.mp4", 0), ("new.mp4", 120)):
        recorder.record(name, after(minutes), seed=1 + minutes)
    run_pending()
    officer, reviewers = make_user("officer"), [make_user("reviewer", name=f"Reviewer {n}") for n in "ABC"]

    sign_in(page, live_server, officer)
    menu.choose(page, "Validation", "Review samples")
    screenshot("review-none")
    page.get_by_role("link", name="Review causes").click()
    for label in ("PolypEye 1.0", "PolypEye 2.0", *(one.name for one in reviewers)):
        page.get_by_label(label).check()
    screenshot("review-draw")
    page.get_by_role("button", name="Draw the sample").click()
    expect(page.get_by_role("status")).to_contain_text("The sample is drawn")
    screenshot("review-open")
    sample = Sample.objects.get()
    items = items_of(sample)
    disputed = items[-1]
    assert disputed.drawn.version == registry.next_version

    for reviewer, opinion in zip(reviewers, "smm", strict=True):
        sign_in(page, live_server, reviewer)
        expect(page.get_by_role("link", name="Procedures")).to_have_count(0)
        if opinion == "s":
            screenshot("review-overview")
        page.get_by_role("link", name="Start Cause review").press("Enter")
        if opinion == "s":
            first = shown(page)
            expect(page.locator("video")).not_to_have_js_property("currentTime", 0)
            page.keyboard.press("k")
            screenshot("review-screen")
            page.wait_for_load_state("networkidle")
            page.context.set_offline(True)  # The next clip is loaded already, and an answer waits for the network.
            page.keyboard.press("w")
            assert shown(page) != first
            expect(page.get_by_role("alert")).to_contain_text("1 of your answers is not saved yet")
            screenshot("review-offline")
            page.context.set_offline(False)
            page.keyboard.press("Enter")
            page.keyboard.press("z")
            assert shown(page) == first
        for _ in items:
            press(page, lambda item, opinion=opinion: opinion if item == disputed else "f")
        finish(page, "Hand in")
    assert [answer.choice for answer in Answer.objects.filter(item=first)[:2]] == ["water", ""]

    for reviewer in reviewers:
        sign_in(page, live_server, reviewer)
        page.get_by_role("link", name="waits for your answers").press("Enter")
        if reviewer == reviewers[0]:
            assert shown(page) == disputed
            expect(page.get_by_role("button", name="Mucus")).to_contain_text("2 of 3")
            page.set_viewport_size({"width": 820, "height": 1100})
            screenshot("review-consensus")
            page.set_viewport_size({"width": 1360, "height": 900})
            page.keyboard.press("b")
        finish(page, "Agree to the consensus")

    sign_in(page, live_server, officer)
    page.goto(live_server.url + sample.get_absolute_url())
    expect(page.get_by_role("row", name="Bubbles")).to_contain_text("1 (")
    screenshot("review-finished")

    page.goto(f"{live_server.url}/compare/?reference={registry.version.pk}&compared={registry.next_version.pk}")
    expect(page.locator("#causes").get_by_role("row", name="Bubbles")).to_be_visible()
    page.get_by_role("button", name="Draft a report").click()
    page.get_by_label("Your password").fill(PASSWORD)
    screenshot("review-report")
    page.get_by_role("button", name="Sign and issue").click()
    expect(page.get_by_role("button", name="Sign and issue")).to_have_count(0)
    pdf = page.request.get(f"{live_server.url}/reports/{Report.objects.get().pk}/pdf/").body()
    text = " ".join(" ".join(sheet.extract_text() for sheet in PdfReader(BytesIO(pdf)).pages).split())
    events = sum(item.drawn.version == registry.next_version for item in items)
    assert f"bubbles ({100 / events:.1f}%)" in text
    assert f"The 3 reviewers gave the same answer to {events - 1} of {events} items; Fleiss's kappa" in text
    assert audit_problems() == []


def test_frames_are_checked_on_the_same_screen_and_a_lesion_is_decided(
    two_versions, draw, page, live_server, screenshot
):
    made = two_versions([6], [], events=(1, 1), playable=True)
    frames = draw([made.version], kind="frames", size=5)
    reviewer = frames.assignments.get().reviewer
    events = draw([made.version], [reviewer])
    sign_in(page, live_server, reviewer)
    page.get_by_role("link", name="Start Detector check").press("Enter")
    shown(page)
    screenshot("review-frames")
    for _ in range(5):
        press(page, lambda item: "n")
    finish(page, "Hand in")
    assert check_of(made.version, frames.instrument).false_frames == 1
    page.get_by_role("link", name="Start Cause review").press("Enter")
    press(page, lambda item: "9")
    finish(page, "Hand in")

    sign_in(page, live_server, events.drawn_by)
    page.get_by_role("link", name="1 lesion report waits").click()
    page.get_by_role("link", name="Lesion report ").click()
    expect(page.locator("video")).not_to_have_js_property("readyState", 0)
    screenshot("review-lesion")
    page.get_by_role("link", name="Decide").click()
    page.get_by_label("Not a lesion").check()
    page.get_by_label("Reason").fill("A fold, seen with the endoscopist")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Not a lesion")
    page.goto(live_server.url + frames.get_absolute_url())
    screenshot("review-check")
    page.goto(f"{live_server.url}/review/results/?version={made.version.pk}")
    screenshot("review-results")
