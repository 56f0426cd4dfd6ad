"""What was watched, under which plan, on which procedures, and with what."""

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import attrgetter
from statistics import median

from reports import content as c
from reports.months import month_of
from reports.writing.evidence import Evidence
from surveillance.drift import limits
from surveillance.drift.comparing import Arm
from surveillance.instruments.registering import validation_of
from surveillance.plans.models import Plan
from surveillance.stats import wording

COLUMNS_A_TABLE = 3
SETTINGS = {
    "weights_sha256": "Weights, SHA-256",
    "confidence": "Least confidence of a box",
    "event_iou": "Overlap that continues an event",
    "event_gap_s": "Longest gap in an event, s",
    "revision": "Algorithm revision",
}
INDICATOR = (
    "The indicator is FPD. Each unit, and each version across units, is watched by a two-sided likelihood-ratio CUSUM"
    " against a signed baseline. Its threshold is set by simulation to keep to the plan's false alarms a year."
)
TREND_TERMS = ("span", "false_alarms_a_year", "baseline_procedures", "margin", "alpha")


def side_by_side(corner: str, columns: Sequence[tuple[str, dict[str, str]]], gap: str = "") -> Iterator[c.Table]:
    """Named columns of figures by label, in as many tables as it takes to fit the page."""
    for start in range(0, len(columns), COLUMNS_A_TABLE):
        some = columns[start : start + COLUMNS_A_TABLE]
        labels = dict.fromkeys(label for _, figures in some for label in figures)
        rows = [(label, *(figures.get(label, gap or wording.NOT_DEFINED) for _, figures in some)) for label in labels]
        yield c.Table((corner, *(name for name, _ in some)), rows, (2.1, *[1] * len(some)), figures=True)


def devices(evidence: Evidence) -> c.Section:
    products = dict.fromkeys([v.product for v in evidence.versions] or filter(None, [evidence.order.product]))
    blocks: list[c.Block] = [
        c.Text(f"{one}, by {one.vendor}. Risk class: {one.get_risk_class_display() or 'not registered'}.")
        for one in products
    ]
    rows = [
        (
            str(version),
            version.udi_di or "Not registered",
            evidence.screen.name(version.change_control_reference) or "None",
            "Measured from its permanent graphics" if version.draws_graphics else "Unknown",
        )
        for version in evidence.versions
    ]
    table = c.Table(("Version", "UDI-DI", "Vendor's change reference", "On-time"), rows, (1, 1, 1, 1))
    return c.Section("Device and versions", [*blocks, table if rows else c.Text("No version was in service.")])


def plan(evidence: Evidence) -> c.Section:
    blocks: list[c.Block] = [c.Text(INDICATOR)] if any(one.pk for one in evidence.plans) else []
    if unplanned := [one.site for one in evidence.plans if not one.pk]:
        where = evidence.screen.name("; ".join(site.name for site in unplanned))
        # An upgrade keeps the terms that it opened with, whatever plan is signed afterwards.
        if evidence.order.upgrade and Plan.objects.filter(site__in=unplanned).exists():
            text = f"No plan had been signed for {where} when the upgrade was recorded, so its test has the default"
            blocks.append(c.Text(f"{text} terms. Any alerts and control charts come from a plan signed since."))
        else:
            blocks.append(c.Text(f"No plan had been signed for {where}, so nothing was monitored there."))
    if signed := [one for one in evidence.plans if one.pk]:
        names = "; ".join(f"{one}, signed in {month_of(one.signed_at, evidence.zone):%B %Y}" for one in signed)
        blocks.append(c.Text(f"{evidence.screen.name(names)}."))
        first_at = min((one.started_at for one in evidence.procedures), default=None)
        if first_at and any(one.signed_at > first_at for one in signed):
            blocks.append(c.Text("Some of the procedures in this report came before the plan was signed."))
        blocks.append(c.Table(("Term", "Setting"), _terms(evidence, signed), (0.68, 0.32), figures=True))
    if upgrade := evidence.order.upgrade:
        blocks.append(
            c.Text(f"The upgrade was decided once, at a sample size fixed beforehand: {upgrade.sample_size} a side.")
        )
    return c.Section("Plan", blocks or [c.Text("The product has been at no site.")])


def procedures(evidence: Evidence) -> c.Section:
    names = {site.pk: site.name for site in evidence.sites}
    sites = "; ".join(sorted({names[one.site_id] for one in evidence.procedures})) or "none"
    blocks: list[c.Block] = [c.Text(f"{limits.WHAT_COUNTS} Sites: {evidence.screen.name(sites)}.")]
    rows = wording.inclusion_rows([(len(arm.group.tallies), arm.counts.excluded) for arm in evidence.arms])
    included = [(arm.group.name, {row[0]: row[n] for row in rows}) for n, arm in enumerate(evidence.arms, 1)]
    blocks += side_by_side("Procedures", included)
    if not evidence.is_trend:
        counted = [(arm.group.name, _population(arm)) for arm in evidence.arms if arm.counts.procedures]
        blocks += side_by_side("Volume and population, of those counted", counted)
    return c.Section("Procedures", blocks)


def instrument(evidence: Evidence) -> c.Section:
    title, used, screen = "Instrument and its validation", evidence.instrument, evidence.screen
    if used is None:
        return c.Section(title, [c.Text("None: no procedure was counted.")])
    blocks: list[c.Block] = [
        c.Text(f"One instrument made every count in this report. {screen.name(validation_of(used))}")
    ]
    if not (used.imported or evidence.is_trend):
        blocks.append(
            c.Text(
                "Recordings are read at 30 frames a second. A frame is measured when it lies in the span, shows a"
                " picture from inside the patient and, where on-time is known, has the device switched on. It is"
                " flagged when the device drew a box on it. An event is one box followed over frames."
            )
        )
    settings = [] if evidence.is_trend else [(SETTINGS.get(name, name), str(v)) for name, v in used.settings.items()]
    blocks.append(c.Table(None, [("Name", screen.name(used.name)), ("Key", used.key), *settings], (0.28, 0.72)))
    checked = [
        " ".join([check.summary, *([check.agreement.summary] if check.agreement else [])])
        + f" Checked at {screen.name('; '.join(check.sites))}."
        if check
        else f"It has not been checked here on the markers of {version}."
        for version, check in evidence.checks.items()
    ]
    if checked:
        blocks += [c.Subheading("The site's own check"), c.Bullets(checked)]
    return c.Section(title, blocks)


def limitations(evidence: Evidence) -> c.Section:
    several = ["Several comparisons are made, and their p-values are not corrected for that."] * (
        len(evidence.findings) > 1
    )
    return c.Section("Limits", [c.Bullets([*limits.general(paired=False), *several])])


def _terms(evidence: Evidence, plans: Sequence[Plan]) -> list[tuple[str, str]]:
    """Where sites differ, the least and the greatest. The number of units is left out: it takes in other vendors'."""
    rows = []
    for place, name in enumerate(Plan.SETTINGS):
        if name in TREND_TERMS or not (evidence.is_trend or name == "units"):
            ends = (end(plans, key=attrgetter(name)).terms()[place] for end in (min, max))
            labels, values = zip(*ends, strict=True)
            rows.append((labels[0], f"{values[0]} to {values[1]}, by site" if values[0] != values[1] else values[0]))
    return rows


def _population(arm: Arm) -> dict[str, str]:
    counted = arm.counts.procedures
    preparations = [one.bowel_prep for one in counted if one.bowel_prep is not None]
    endoscopists = Counter(one.endoscopist for one in counted if one.endoscopist)
    return {
        "Units": f"{len({one.unit_id for one in counted}):,}",
        "Endoscopists": f"{len(endoscopists):,}" if endoscopists else "Not recorded",
        "Measured minutes, in all": wording.figure(sum(one.seconds for one in counted) / 60, 1),
        "Measured minutes a procedure, median": wording.figure(median(one.seconds for one in counted) / 60, 1),
        "Boston bowel preparation score, median": f"{median(preparations):g}" if preparations else "Not recorded",
    }
