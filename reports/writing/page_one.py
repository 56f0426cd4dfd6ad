"""The finding in plain words, its key figures and chart, and what a reader must not miss."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from statistics import fmean

from django.utils import timezone

from reports import content as c
from reports.months import month_of
from reports.writing import charts
from reports.writing.evidence import Evidence
from surveillance.drift import chart, limits
from surveillance.drift.comparing import Finding
from surveillance.stats import wording
from surveillance.stats.comparison import Verdict
from surveillance.stats.groups import describe

# The first that any comparison gives is the report's.
GRAVEST_FIRST = (Verdict.WORSE, Verdict.LOWER, Verdict.INCONCLUSIVE, Verdict.WITHIN_MARGIN, Verdict.TOO_FEW)
CHOSEN_BY_ALARM = (
    "The monitor raised this trend, by the plan's rule. The procedures tested here are those"
    " that set it off, so the ratio runs further from 1, and the p-value smaller, than new procedures would give."
)


def leading(evidence: Evidence) -> Finding | None:
    return min(evidence.findings, key=lambda finding: GRAVEST_FIRST.index(finding.verdict), default=None)


def finding(evidence: Evidence) -> c.Finding:
    lead = leading(evidence)
    over = {v: f"{v}: {check.summary}" for v, check in evidence.declared.items() if check and check.over}
    if alert := evidence.order.alert:
        began = f"{month_of(alert.began_at, evidence.zone):%B %Y}"
        said = [f"An alert was raised on {alert.version}; the change probably began in {began}."]
        said += [lead.summary] if lead and lead.arms[0].counts.procedures else []
        said += [over[alert.version]] if alert.version in over else []
        return c.Finding(alert.get_kind_display(), " ".join(said))
    if lead:
        headline, sentence = wording.HEADLINES[lead.verdict], lead.summary
    elif evidence.procedures:
        whole = describe(evidence.periods[-1].group)
        headline = f"{wording.figure(whole.mean_fpd_percent)}% of frames flagged"
        sentence = (
            f"That is the mean of {evidence.order.product} over {_several(whole.n, 'polyp-free procedure')}. The period"
            " before has none to compare with, so nothing is said about a change."
        )
    else:
        headline = "No data"
        sentence = (
            f"No procedure of {evidence.order.product} counts in this period. That is no finding of a stable rate."
        )
    if over and not (lead and lead.verdict == Verdict.WORSE):
        headline = "Over the declared rate"
    return c.Finding(headline, " ".join([sentence, *over.values(), *_alerts(evidence)]))


def section(evidence: Evidence) -> c.Section:
    order, lead = evidence.order, leading(evidence)
    blocks: list[c.Block] = []
    if order.supersedes:
        blocks.append(
            c.Notice(f"Correction. This report supersedes report {order.supersedes.number}: {order.correction}")
        )
    blocks.append(finding(evidence))
    if evidence.periods:
        blocks += _by_month(evidence, lead)
    elif lead:
        groups = [arm.group for arm in lead.arms]
        picture = c.Chart(chart.comparison_svg(groups, lead.result), chart.caption(groups))
        blocks += [c.Figures(wording.key_figures(lead.result)), picture]
    blocks += [c.Subheading("Before you rely on this"), c.Bullets(list(dict.fromkeys(_cautions(evidence, lead))))]
    return c.Section("Finding", blocks)


def _several(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _alerts(evidence: Evidence) -> Iterator[str]:
    if kinds := Counter(alert.get_kind_display().lower() for alert in evidence.alerts):
        listed = ", ".join(f"{kind} ({count})" for kind, count in kinds.items())
        yield f"Alerts in this period: {listed}; still open: {sum(not alert.closed_at for alert in evidence.alerts)}."


def _by_month(evidence: Evidence, lead: Finding | None) -> Iterator[c.Block]:
    whole = describe(evidence.periods[-1].group)
    spread = f"SD {wording.figure(whole.sd_fpd_percent, unit='%')}" if whole.n > 1 else ""
    left_out = f"Left out: {sum(evidence.periods[-1].counts.excluded.values()):,}"
    ratio = ("Ratio to the period before", wording.NOT_DEFINED, "Nothing to compare")
    if lead:
        between = "the period before" if lead.arms[1] is evidence.periods[-1] else lead.arms[0].group.name
        label = (
            f"Ratio to {between}" if lead.arms[1] is evidence.periods[-1] else f"{lead.arms[1].group.name} ÷ {between}"
        )
        ratio = (label, wording.figure(lead.result.ratio), wording.interval_text(lead.result))
    mean = wording.figure(whole.mean_fpd_percent, unit="%")
    yield c.Figures([("Mean FPD in the period", mean, spread), ("Procedures counted", f"{whole.n:,}", left_out), ratio])
    if not evidence.procedures:
        return
    means = {}
    for arm in evidence.arms:
        fpds: dict[date, list[float]] = defaultdict(list)
        for one, tally in zip(arm.counts.procedures, arm.group.tallies, strict=True):
            fpds[month_of(one.started_at, evidence.zone)].append(tally.fpd_percent)
        if fpds and arm.version:
            means[f"Version {arm.version.name}"] = {month: fmean(values) for month, values in fpds.items()}
    counts = Counter(month_of(one.started_at, evidence.zone) for one in evidence.procedures)
    yield c.Chart(
        charts.fpd_svg(evidence.months, means, counts), "The mean FPD of each month's procedures, by version."
    )


def _cautions(evidence: Evidence, lead: Finding | None) -> Iterator[str]:
    yield limits.WHAT_FPD_IS
    yield from _unchecked(evidence)
    if evidence.periods and evidence.bounds and evidence.bounds[1] > timezone.now():
        yield f"{evidence.months[-1]:%B %Y} was not over when this was drafted."
    if evidence.is_trend:
        yield CHOSEN_BY_ALARM
    if evidence.order.alert and evidence.order.alert.evidence.get("baselines", [])[1:]:
        yield "The test pools several units. The alert's own size holds each against its own baseline, and can differ."
    yield from (f"Also compared: {other.summary}" for other in evidence.findings if other is not lead)
    if lead and lead.assessment.quality:
        caveat = "The section “Image quality” says how far its score is validated."
        yield f"{wording.quality_sentence(lead.assessment.quality)} {caveat}"
    if lead and lead.allowance and any(lead.allowance.checks):
        yield lead.allowance.summary
    yield from wording.unflagged([describe(arm.group) for arm in evidence.arms])
    for one in evidence.findings:
        yield from wording.cautions(one.result)
    counted = {one.version_id for one in evidence.procedures}
    unknown = {one.version_id for one in evidence.procedures if not one.on_time_known}
    known = {str(v): v.draws_graphics and v.pk not in unknown for v in evidence.versions if v.pk in counted}
    imported = bool(evidence.instrument and evidence.instrument.imported)
    yield from limits.particular(known, imported=imported, checked=True)
    if not evidence.periods and (left_out := sum(sum(arm.counts.excluded.values()) for arm in evidence.arms)):
        yield f"Procedures left out: {left_out:,}. The section “Procedures” gives the reasons."
    if len({version.product.vendor_id for version in evidence.versions}) > 1:
        yield "This report holds two vendors' figures. It is for internal use: send it to neither."
    elif evidence.order.internal:
        yield "This report is for internal use. It may hold serial numbers, dates and notes: send it to no vendor."


def _unchecked(evidence: Evidence) -> Iterator[str]:
    names, places = {site.pk: site.name for site in evidence.sites}, []
    for version, check in evidence.checks.items():
        ran = {names[one.site_id] for one in evidence.procedures if one.version_id == version.pk}
        if missing := sorted(ran - set(check.sites if check else ())):
            where = evidence.screen.name(", ".join(missing)) if len(missing) <= 3 else f"{len(missing)} sites"
            places.append(f"{version} at {where}")
    if places:
        yield (
            f"The detector that reads the boxes has not been checked on the markers of {' or '.join(places)}."
            " A marker that it does not recognise reads as fewer false positives."
        )
