"""Which sections a report has, in order, and the snapshot that freezes them."""

from collections.abc import Iterator

from django.conf import settings

from reports import content as c
from reports.models import Kind
from reports.snapshot import Compared, InstrumentNote, Side, Snapshot
from reports.writing import page_one, results, setting, vigilance
from reports.writing.evidence import Evidence
from surveillance.drift.comparing import Arm

TITLES = {
    Kind.PERIODIC.value: "Periodic false-positive report",
    Kind.COMPARISON.value: "False-positive audit",
    Kind.UPGRADE.value: "False-positive audit of an upgrade",
    Kind.TREND.value: "Trend report (MDR Art. 88)",
}
FULL = (
    setting.devices,
    setting.plan,
    setting.procedures,
    results.measures,
    results.tests,
    vigilance.control_charts,
    results.quality,
    results.causes,
    results.lesions,
    vigilance.alerts,
    results.declared_and_earlier,
    setting.instrument,
    setting.limitations,
)
SHORT = (
    setting.devices,
    setting.plan,
    vigilance.control_charts,
    vigilance.alerts,
    setting.procedures,
    results.tests,
    results.declared_and_earlier,
    setting.instrument,
    setting.limitations,
)


def snapshot_of(evidence: Evidence, audit_head: str) -> Snapshot:
    arms, used = [*evidence.arms, *evidence.periods], evidence.instrument
    place = {id(arm): number for number, arm in enumerate(arms)}
    return Snapshot(
        kind=Kind.COMPARISON.value if evidence.order.kind == Kind.UPGRADE else str(evidence.order.kind),
        sides=[_side(evidence, arm) for arm in arms],
        comparisons=[Compared((place[id(f.arms[0])], place[id(f.arms[1])]), f.result) for f in evidence.findings],
        span=str(evidence.span.label),
        instrument=InstrumentNote(used.key, evidence.screen.name(used.name), used.settings, used.imported)
        if used
        else None,
        audit_head=audit_head,
        content=_content(evidence),
        not_recomputed=list(_not_recomputed(evidence)),
    )


def _content(evidence: Evidence) -> c.Content:
    order = evidence.order
    sections = [page_one.section(evidence), *(write(evidence) for write in (SHORT if evidence.is_trend else FULL))]
    if evidence.is_trend:
        # What was not measured is a single sentence, which a short report goes without.
        sections[-3:-3] = [one for one in (results.quality(evidence), results.causes(evidence)) if one.blocks[1:]]
    if order.conclusion:
        sections.append(c.Section("Conclusion", [c.Text(order.conclusion)]))
    if order.reference:
        subject = f"{evidence.arms[1].group.name} against {evidence.arms[0].group.name}"
    else:
        subject = str(order.compared or order.product)
    site = evidence.screen.name(order.site.name) if order.site else "all"
    readers = f"For {evidence.vendor}" if evidence.vendor else "For internal use"
    return c.Content(
        TITLES[order.kind],
        f"{subject}, in polyp-free colonoscopies",
        f"Period: {evidence.period} · Span: {evidence.span.label} · Site: {site} · {readers}",
        sections,
        settings.SYNTHETIC,
        str(order.paper),
    )


def _side(evidence: Evidence, arm: Arm) -> Side:
    product = arm.version.product if arm.version else evidence.order.product
    assert product
    udi_di = arm.version.udi_di if arm.version else ""
    return Side(arm.group, product.vendor.name, udi_di, arm.on_time_known, arm.counts.excluded)


def _not_recomputed(evidence: Evidence) -> Iterator[str]:
    """Each would need days, units or people, which a report leaves out."""
    assessments = [finding.assessment for finding in evidence.findings]
    if any(one.adjusted or one.secondary for one in assessments):
        yield "the adjusted ratios and the secondary tests"
    if any(arm.counts.scorer for arm in evidence.arms):
        yield "image quality, and what remains after allowing for it"
    if any(evidence.checks.values()):
        yield "the check of the detector, and a verdict that allows for its error"
    if any(evidence.declared.values()):
        yield "the comparison with the declared rate"
    yield "any figures by month, alerts, causes and lesions"
