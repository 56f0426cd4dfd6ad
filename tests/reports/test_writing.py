"""What each kind of report says."""

from datetime import UTC, date, datetime, timedelta

import pytest
from django.core.exceptions import ValidationError

from reports import issuing, store
from reports.drafting import draft_report
from reports.orders import Order
from reports.verification import recompute
from reports.writing import charts, vigilance
from surveillance.analyses.models import Span
from surveillance.drift import tasks as drift_tasks
from surveillance.drift.models import Upgrade
from surveillance.lesions.marking import mark_interval
from surveillance.monitoring import handling
from surveillance.plans.baselines import propose, sign_baseline
from surveillance.plans.plans import sign_plan
from surveillance.registry.deployments import deploy, record_upgrade
from surveillance.registry.models import Product, SoftwareVersion, Unit, Vendor
from surveillance.registry.records import register
from tests.reports.reported import FEBRUARY, MARCH, comparison, issued, pages, periodic, sections
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.drift.counted import AFTER, BEFORE, NEW, OLD, UPGRADE, count
from tests.surveillance.monitoring import watched
from tests.surveillance.review.reviewed import reviewed_causes, reviewed_frames

UNCHECKED = "has not been checked on the markers of"


def test_a_periodic_report_takes_in_the_plan_the_monitors_and_earlier_periods(registry, signer, monkeypatch):
    watched.amend(registry.version, declared_rate=1.0, udi_di="09506000134352", declared_definition="Per the label.")
    watched.count(registry.room, watched.USUAL, 0)
    watched.watch(registry, signer)
    watched.count(registry.room, watched.USUAL[:6], 30)
    record_upgrade([registry.unit], registry.next_version, watched.day(70))
    watched.count(registry.room, watched.HIGH + watched.HIGH[:2], days=[75, 78, 81, 84, 88, 91, 94])
    count(registry.room, watched.day(79), [5], polyp_free=False)
    rise = next(alert for alert in watched.alerts() if alert.kind == "rise")
    today = watched.today(rise)
    handling.take_up(rise, signer.user)
    action = handling.add_action(
        rise, description="Roll back", owner=signer.user, due_on=today, criterion="None", check_on=today
    )
    handling.complete_action(action, "Done")

    draft = periodic(registry, FEBRUARY, date(2026, 4, 1), conclusion="The upgrade tripled false positives.")
    said = sections(draft)
    assert (draft.verdict, draft.vendor) == ("worse", registry.vendor)
    assert "rise in false positives (1)" in said["Finding"]
    assert "Also compared: PolypEye 2.0 raises more false positives than PolypEye 1.0" in said["Finding"]
    assert "09506000134352" in said["Device and versions"]
    assert "Plan 1 of North" in said["Plan"]
    assert "Counted | 6 | 7" in said["Procedures"]
    assert "A lesion was found | 0 | 1" in said["Procedures"]
    assert "FPD, median | 2.80% | 9.50%" in said["FPD and events"]
    assert "passes its dashed limit" in said["Control charts"]
    assert f"{rise.evidence['ratio']:.2f} times the baseline" in said["Alerts and actions"]
    assert f"Corrective action 1 | Done in {today:%B %Y}" in said["Alerts and actions"]
    earlier = said["Declared rate and earlier periods"]
    assert "The vendor declares 1% of frames" in earlier
    assert "(Aug 2025 to Oct 2025) | 0 | 0 | No data" in earlier
    assert "(Nov 2025 to Jan 2026) | 10 | 0 | 3.00%" in earlier
    assert recompute(bytes(draft.snapshot)).differences == []
    pdf = store.read(issued(draft, signer))
    assert "More false positives" in pages(pdf, "periodic")[0]
    assert b"/Image\n" not in pdf and b"/Subtype /Image" not in pdf

    trend = draft_report(Order("trend", alert=rise, paper="Letter"))
    printed = pages(issuing.preview(trend), "trend")
    assert all(part in printed[0] for part in ("MDR Art. 88", "probably began in March 2026", "that set it off"))
    assert f"ratio {rise.evidence['ratio']:.2f}" in printed[0]
    assert len(printed) <= 4
    assert recompute(bytes(trend.snapshot)).differences == []
    monkeypatch.setattr(vigilance, "MOST_ALERTS_IN_FULL", 0)
    over = sections(draft_report(Order("trend", alert=next(one for one in watched.alerts() if one.kind == "declared"))))
    assert "lies wholly over the declared rate" in over["Finding"]
    assert "Over the declared rate | PolypEye 1.0 | January 2026 | Open | None" in over["Alerts and actions"]
    monkeypatch.undo()
    internal = draft_report(Order("trend", alert=rise, internal=True))
    assert (internal.vendor, "Roll back" in sections(internal)["Alerts and actions"]) == (None, True)


def test_quality_causes_and_the_sites_own_check(registry, make_user):
    record_upgrade([registry.unit], registry.next_version, UPGRADE)
    for start, flagged, scores in (
        (BEFORE, OLD, [4.4, 3.9, 4.6, 2.8, 4.1, 3.6]),
        (AFTER, NEW, [4.2, 3.0, 4.5, 3.7, 4.4, 3.4]),
    ):
        make_procedures(registry.room, start, [k // 3 for k in flagged], quality=scores, events=4, bowel_prep=7)
    old, new = registry.version, registry.next_version
    (with_lesion,) = make_procedures(registry.room, AFTER + timedelta(days=9), [300], events=1, polyp_free="no")
    mark_interval(with_lesion, 40, 50)
    reviewed_causes(make_user, {old: ["folds"], new: ["bubbles", "bubbles", "bubbles", "folds"]}, size=20)
    reviewed_frames(make_user, [old], size=20)
    draft = comparison(registry)
    said = sections(draft)
    assert f"{UNCHECKED} PolypEye 2.0 at North." in said["Finding"]
    assert "After allowing for image quality" in said["Finding"]
    assert "Objective quality, 1 to 5 | 3.90 | 3.87" in said["Image quality"]
    assert "FPD, adequate frames" in said["Image quality"]
    assert "Bubbles | 15 | 75.0%" in said["Causes of false positives"]
    assert "Sensitivity per lesion (95% interval) | n/a | 100.0%" in said["Lesions"]
    assert "reviewed frames of PolypEye 1.0" in said["Instrument and its validation"]
    assert "the check of the detector" in " ".join(recompute(bytes(draft.snapshot)).not_recomputed)
    assert UNCHECKED in pages(issuing.preview(draft), "comparison")[0]


def test_a_periodic_report_says_nothing_of_causes_reviewed_outside_its_period(registry, make_user, blank_charts):
    record_upgrade([registry.unit], registry.next_version, UPGRADE)
    old, new, far = registry.version, registry.next_version, timedelta(days=45)
    make_procedures(registry.room, BEFORE - timedelta(days=25), [100] * 2, events=4, quality=None)
    make_procedures(registry.room, AFTER + far, [100] * 2, events=4, quality=None)
    reviewed_causes(make_user, {old: ["folds"], new: ["bubbles"]}, size=8)
    count(registry.room, BEFORE, OLD)
    count(registry.room, AFTER, NEW)
    said = sections(periodic(registry, FEBRUARY, MARCH))
    assert "PolypEye 2.0 against PolypEye 1.0" in said["Tests"]
    assert "No sample of these events has been reviewed." in said["Causes of false positives"]


def test_the_control_chart_counts_a_procedure_once_after_a_change_of_span(registry, signer, monkeypatch):
    for span in Span:
        watched.count(registry.room, watched.USUAL + watched.USUAL[:3], 0, span=span)
    watched.watch(registry, signer)
    sign_plan(signer, registry.site, **watched.PLAN, span=Span.WITHDRAWAL, reason="As the vendor counts")
    sign_baseline(signer, propose(registry.unit, registry.site), reason="The span changed")
    assert len(watched.chart()) == 6
    counted = []
    monkeypatch.setattr(charts, "control_svg", lambda *figures: counted.append(figures[-1]) or "<svg/>")
    periodic(registry, date(2026, 1, 1), date(2026, 1, 1))
    assert counted == [{date(2026, 1, 1): 3}]


def test_a_check_at_one_site_does_not_speak_for_another(registry, make_user, signer, blank_charts):
    make_procedures(registry.room, BEFORE, [100, 200], quality=None)
    reviewed_frames(make_user, [registry.version], size=20)
    assert UNCHECKED not in sections(periodic(registry, FEBRUARY))["Finding"]
    deploy(
        register(Unit, product=registry.product, serial_number="SN-2"), registry.version, registry.other_room, UPGRADE
    )
    make_procedures(registry.other_room, AFTER, [100], quality=None)
    assert f"{UNCHECKED} PolypEye 1.0 at South." in sections(periodic(registry, FEBRUARY))["Finding"]
    for site, days in ((registry.site, 7), (registry.other_site, 21)):
        sign_plan(signer, site, **watched.PLAN, no_data_days=days)
    assert "before an alert | 7 to 21, by site" in sections(periodic(registry))["Plan"]
    assert "South" not in bytes(periodic(registry, FEBRUARY, site=registry.site).snapshot).decode()


def test_an_upgrade_is_reported_at_its_fixed_sample(registry, signer, blank_charts):
    sign_plan(signer, registry.site, **watched.PLAN, upgrade_procedures=5)
    record_upgrade([registry.unit], registry.next_version, UPGRADE)
    count(registry.room, BEFORE, OLD)
    drift_tasks.sweep()
    with pytest.raises(ValidationError, match="not decided yet"):
        draft_report(Order("upgrade", upgrade=Upgrade.objects.get()))
    count(registry.room, AFTER, NEW)
    drift_tasks.sweep()
    upgrade = Upgrade.objects.get()
    report = issued(draft_report(Order("upgrade", upgrade=upgrade)), signer)
    assert (report.summary, report.counted.count(), report.site) == (upgrade.decision.summary, 10, registry.site)
    assert (recompute(bytes(report.snapshot)).summary, report.flags.count()) == (report.summary, 0)


def test_none_and_one_procedure_with_long_names(registry):
    watched.amend(registry.product, name="吉田 Nguyễn <b>$\\x$ " + "Endoscopic " * 16)
    watched.amend(registry.version, name="9" * 100)
    empty = periodic(registry)
    first, *rest = pages(issuing.preview(empty), "none")
    assert ("No data" in first, "no sign of control" in " ".join(rest), empty.verdict) == (True, True, "")
    count(registry.room, AFTER, [0])
    first, *_ = pages(issuing.preview(periodic(registry)), "one")
    assert all(part in first for part in ("over 1 polyp-free procedure.", "no flagged frame at all", "<b>$\\x$"))


def test_months_are_the_sites_own(registry, blank_charts):
    first_minute = datetime(2026, 2, 28, 23, 0, tzinfo=UTC)
    for start in (first_minute - timedelta(hours=1), first_minute):
        count(registry.room, start, [100 + start.hour])
    assert "Flagged frames | 123" in sections(periodic(registry, MARCH, MARCH))["FPD and events"]


def test_a_comparison_between_vendors_is_internal(upgraded, signer, blank_charts, api_as):
    other = register(Product, vendor=register(Vendor, name="Rival"), name="Spotter")
    draft = draft_report(
        Order("comparison", reference=register(SoftwareVersion, product=other, name="1"), compared=upgraded.version)
    )
    report = issued(draft, signer)
    assert (report.vendor, "send it to neither" in sections(draft)["Finding"]) == (None, True)
    assert "internal" in api_as("officer").post(f"/api/v1/reports/{report.pk}/send/").text
    for vendor in Vendor.objects.all():
        assert api_as("vendor", vendor=vendor).get(f"/api/v1/vendor/reports/{report.number}/pdf/").status_code == 404
