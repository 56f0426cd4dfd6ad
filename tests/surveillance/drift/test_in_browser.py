from datetime import timedelta

import pytest

from surveillance.drift.tasks import sweep
from surveillance.intake import corrections
from surveillance.lesions.marking import mark_interval
from surveillance.lesions.models import Lesion
from surveillance.plans.plans import sign_plan
from surveillance.registry.deployments import record_upgrade
from tests.conftest import PASSWORD
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.drift.counted import AFTER, BEFORE, NEW, OLD, UPGRADE

TABLET = {"width": 820, "height": 1100}


def test_an_officer_follows_an_upgrade_to_both_sides_of_the_trade(registry, signer, page_as, live_server, screenshot):
    sign_plan(signer, registry.site, upgrade_procedures=6)
    record_upgrade([registry.unit], registry.next_version, UPGRADE)
    make_procedures(registry.room, BEFORE, NEW, frames=9000, quality=[3, 4, 5, 3, 4, 4])
    first, *_ = make_procedures(registry.room, AFTER, OLD[:4], frames=9000, quality=[4, 3, 5, 4])
    page = page_as("officer")
    page.goto(f"{live_server.url}/compare/upgrades/")
    page.get_by_role("link", name="PolypEye 1.0 to 2.0 at North").press("Enter")
    page.get_by_text("After: 4 of 6").wait_for()
    screenshot("upgrade-open")
    upgrade_page = page.url

    (seen,) = make_procedures(registry.room, AFTER - timedelta(days=1), [30], events=1, playable=True)
    page.goto(live_server.url + seen.get_absolute_url())
    page.get_by_role("link", name="Mark a lesion").click()
    for at_s, button in (("1", "Comes into view here"), ("3", "Leaves here")):
        page.get_by_label("Position").fill(at_s)
        page.get_by_role("button", name=button).press("Enter")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("The lesion is marked").wait_for()
    screenshot("lesion-procedure")
    page.get_by_role("link", name="Lesion 1", exact=True).click()
    page.get_by_role("link", name="Outline it").click()
    page.wait_for_function("() => document.querySelector('#still').naturalWidth > 0")
    picture = page.locator("#still").bounding_box()
    for step, (x, y) in ((page.mouse.down, (380, 180)), (lambda: None, (300, 100))):
        page.mouse.move(picture["x"] + x / 640 * picture["width"], picture["y"] + y / 360 * picture["height"])
        step()
    page.mouse.up()
    screenshot("lesion-outline")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Your outline is saved").wait_for()
    assert Lesion.objects.get().score["iou"] == pytest.approx(1, abs=0.05)

    mark_interval(make_procedures(registry.room, BEFORE - timedelta(days=1), [2900])[0], 10, 15)
    make_procedures(registry.room, AFTER + timedelta(days=4), [*OLD[4:], 250], frames=9000)
    corrections.correct([first], "The wrong room", set_aside=True)
    sweep()
    page.goto(upgrade_page)
    assert "The verdict would be the same" in page.inner_text("main")
    screenshot("upgrade-corrected")
    page.get_by_role("link", name="Decide again").click()
    page.get_by_label("Reason").fill("One procedure was set aside")
    page.get_by_label("Your password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="Superseded decisions").wait_for()
    page.set_viewport_size(TABLET)
    screenshot("upgrade-tablet")

    page.get_by_role("link", name="Compare all procedures").click()
    page.get_by_text("2.0 raises fewer false positives").wait_for()
    screenshot("compare-tablet")
    page.get_by_role("link", name="Periods").click()
    screenshot("compare-periods")
    page.goto(f"{live_server.url}/lesions/")
    screenshot("lesions")
