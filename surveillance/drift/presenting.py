"""A finding as a page shows it, and as the API gives it."""

from dataclasses import asdict
from typing import Any
from urllib.parse import urlencode

from django.utils.safestring import SafeString

from surveillance.analyses.counts import fpd_by_quality
from surveillance.drift import limits
from surveillance.drift.comparing import Finding
from surveillance.drift.questions import Question
from surveillance.drift.remembering import remembered
from surveillance.lesions import wording as lesion_wording
from surveillance.lesions.detection import detections_of
from surveillance.pages.values import Badge
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.review.causes import cause_changes
from surveillance.stats import wording
from surveillance.stats.comparison import Comparison, Verdict
from surveillance.stats.groups import Group


def verdict_badge(verdict: Verdict) -> Badge:
    """A lower FPD is not marked good: it may be lost sensitivity."""
    headline = wording.HEADLINES[verdict]
    match verdict:
        case Verdict.WORSE:
            return Badge(headline, "bad")
        case Verdict.LOWER:
            return Badge(headline, "warning")
        case Verdict.WITHIN_MARGIN:
            return Badge(headline, "good")
    return Badge(headline)


def as_json(finding: Finding) -> dict[str, Any]:
    result = wording.assessment_json(finding.assessment, [*finding.limits, *finding.cautions])
    for group, arm in zip(result["groups"], finding.arms, strict=True):
        group.update(version=arm.version and arm.version.pk, excluded=arm.counts.excluded)
        group.update(on_time_known=arm.on_time_known)
    return result | {
        "verdict": finding.verdict,
        "summary": finding.summary,
        "test_verdict": finding.result.verdict,
        "instrument": finding.instrument and finding.instrument.pk,
        "instrument_error": finding.allowance and asdict(finding.allowance),
    }


def for_page(finding: Finding, question: Question) -> dict[str, Any]:
    """With what else is known of two versions, where versions are all that differ."""
    first, second = question.sides
    shown = figures(finding)
    if first.version and second.version and first.version != second.version and not question.paired:
        shown |= beyond_counts(first.version, second.version, first.site)
    return shown


def figures(finding: Finding) -> dict[str, Any]:
    """What drift/finding.html and drift/evidence.html need."""
    result, assessment, groups = finding.result, finding.assessment, [arm.group for arm in finding.arms]
    svg, caption = remembered(_chart, groups, result)
    scorer = finding.arms[0].counts.scorer or finding.arms[1].counts.scorer
    return {
        "badge": verdict_badge(finding.verdict),
        "sentence": finding.summary,
        "adjustments": wording.adjustment_sentences(assessment),
        "cautions": [*wording.cautions(result), *finding.cautions],
        "span": finding.span.label,
        "instrument": str(finding.instrument or "none"),
        "allowance": finding.allowance,
        "key_figures": wording.key_figures(result),
        # matplotlib draws names as outlines, and escapes them where it repeats them as comments.
        "chart": SafeString(svg),
        "caption": caption,
        "names": [f"{groups[0].name} (reference)", groups[1].name],
        "measures": wording.measure_rows(result),
        "tests": wording.significance_rows(result),
        "test_headings": ["Two-sided p"],
        "secondary": wording.secondary_rows(assessment),
        "secondary_headings": wording.SECONDARY_HEADINGS,
        "by_quality": _quality_rows(finding),
        "scorer": scorer.validation if scorer else "",
        "inclusion": wording.inclusion_rows([(len(arm.group.tallies), arm.counts.excluded) for arm in finding.arms]),
        "limits": [limits.WHAT_FPD_IS, limits.WHAT_COUNTS, *finding.limits, *limits.general(paired=finding.paired)],
    }


def beyond_counts(reference: SoftwareVersion, compared: SoftwareVersion, site: Site | None) -> dict[str, Any]:
    """Why each version fires, and whether it still finds lesions."""
    sites, chosen = [site] if site else None, {"site": site.pk} if site else {}
    before, after = detections_of([reference, compared], sites)
    return {
        "two_versions": True,
        "causes": cause_changes(reference, compared, sites=sites),
        "draw_query": urlencode({"versions": [reference.pk, compared.pk], **chosen}, doseq=True),
        "trade": lesion_wording.trade(before, after),
        "lesion_limits": " ".join(lesion_wording.LIMITS),
        "lesion_names": [before.name, after.name],
        "lesion_rows": lesion_wording.rows([before, after]) if before.lesions or after.lesions else [],
    }


def _chart(groups: list[Group], result: Comparison) -> tuple[str, str]:
    from surveillance.drift import chart

    return chart.comparison_svg(groups, result, width_in=8), chart.caption(groups)


def _quality_rows(finding: Finding) -> list[tuple[str, ...]]:
    sides = [
        {row.label: f"{wording.figure(row.mean_fpd_percent, unit='%')} (n = {row.procedures:,})" for row in rows}
        for rows in (fpd_by_quality(arm.counts.procedures) for arm in finding.arms)
    ]
    return [(label, *(side.get(label, wording.NOT_DEFINED) for side in sides)) for label in sides[0] | sides[1]]
