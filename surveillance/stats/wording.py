"""A comparison in words and tables, the same at the command line, on the page and in the report."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from inference.events import DURATION_CLASSES_S
from surveillance.stats.assessment import Assessment
from surveillance.stats.comparison import Comparison, Verdict
from surveillance.stats.groups import Description
from surveillance.stats.paired import PairedComparison
from surveillance.stats.regression import Adjusted, QualityAllowance
from surveillance.stats.sample_size import more_needed
from surveillance.stats.secondary import event_length

NOT_DEFINED = "n/a"
SECONDARY_HEADINGS = ("Ratio", "p", "p after Holm’s correction")
HEADLINES = {
    Verdict.TOO_FEW: "Too few procedures to judge",
    Verdict.WORSE: "More false positives",
    Verdict.LOWER: "Fewer false positives",
    Verdict.WITHIN_MARGIN: "No rise beyond the margin",
    Verdict.INCONCLUSIVE: "Inconclusive",
}
_LOWER_IS_NOT_BETTER = (
    "; a lower FPD does not prove a better device, because polyp-free video cannot show missed polyps"
)


def figure(value: float | None, decimals: int = 2, unit: str = "") -> str:
    """A small figure keeps two significant digits, so that it never reads as zero."""
    if value is None:
        return NOT_DEFINED
    return (f"{value:#.2g}" if 0 < value < 10 ** (1 - decimals) else f"{value:,.{decimals}f}") + unit


def p_text(p_value: float | None) -> str:
    if p_value is None:
        return NOT_DEFINED
    return "< 0.00001" if p_value < 0.00001 else f"{p_value:.5f}"


def interval_text(comparison: Comparison) -> str:
    ends = " to ".join(map(figure, comparison.ratio_ci)) if comparison.ratio_ci else NOT_DEFINED
    return f"{100 * (1 - comparison.method.alpha):g}% interval {ends}"


def sentence(comparison: Comparison) -> str:
    first, second = comparison.groups
    method = comparison.method
    if comparison.verdict is Verdict.TOO_FEW:
        return (
            f"Too few procedures to compare: {first.name} has {first.n} and {second.name} has {second.n},"
            f" and each needs at least {method.min_procedures}."
        )
    details = [f"ratio {figure(comparison.ratio)}"] if comparison.ratio is not None else []
    details += [interval_text(comparison)] if comparison.ratio_ci else []
    details += [_p_clause(comparison.p_value)]
    evidence = (
        f"{figure(second.mean_fpd_percent)}% of frames flagged against {figure(first.mean_fpd_percent)}%"
        f" ({', '.join(details)})"
    )
    rise = f"{100 * (method.margin - 1):g}%"
    finding = {
        Verdict.WORSE: f"{second.name} raises more false positives than {first.name}",
        Verdict.LOWER: f"{second.name} raises fewer false positives than {first.name}",
        Verdict.WITHIN_MARGIN: f"{second.name} does not exceed {first.name} in false positives by the margin of {rise}",
        Verdict.INCONCLUSIVE: (
            f"These procedures neither show a difference between {second.name} and {first.name}"
            f" nor rule out a rise of {rise}"
        ),
    }[comparison.verdict]
    is_lower = (second.mean_fpd_percent or 0) < (first.mean_fpd_percent or 0)
    return f"{finding}: {evidence}{_what_would_settle(comparison)}{_LOWER_IS_NOT_BETTER if is_lower else ''}."


def _what_would_settle(comparison: Comparison) -> str:
    if comparison.verdict is not Verdict.INCONCLUSIVE:
        return ""
    if (needed := more_needed(comparison)) is None:
        return "; with no flagged frame, the number of procedures needed cannot be estimated"
    sides = [(count, group.name) for count, group in zip(needed, comparison.groups, strict=True) if count]
    (count, name), *other = sides
    more = f"about {count:,} more procedure{'s' * (count > 1)}"
    if needed[0] == needed[1]:
        return f"; {more} a side would be needed to settle it"
    rest = "".join(f" and {count:,} more of {name}" for count, name in other)
    return f"; {more} of {name}{rest} would be needed to settle it"


def adjusted_sentence(adjusted: Adjusted) -> str:
    allowed = f"adjusted for {_listed(adjusted.adjusted_for)}" if adjusted.adjusted_for else "unadjusted"
    text = f"Negative binomial regression, {allowed}, gives a ratio of {_estimate(adjusted)}."
    if adjusted.not_adjusted_for:
        text += f" These procedures cannot tell the effect of {_listed(adjusted.not_adjusted_for)} from the groups’."
    return text


def quality_sentence(allowance: QualityAllowance) -> str:
    before, after, remaining = allowance.before, allowance.after, allowance.remaining_percent
    text = f"After allowing for image quality, the ratio of {figure(before.ratio)} becomes {_estimate(after)}"
    if remaining is None:
        return f"{text}."
    share = "all" if remaining >= 99.5 else f"about {remaining:.0f}%" if remaining >= 0.5 else "none"
    doubt = ", and image quality alone could explain it" if after.ratio_ci[0] <= 1 <= after.ratio_ci[1] else ""
    return f"{text}: {share} of the change remains{doubt}."


def adjustment_sentences(assessment: Assessment) -> list[str]:
    return [
        *([adjusted_sentence(assessment.adjusted)] if assessment.adjusted else []),
        *([quality_sentence(assessment.quality)] if assessment.quality else []),
    ]


def secondary_rows(assessment: Assessment) -> list[tuple[str, str, str, str]]:
    """A measure, and the figures under SECONDARY_HEADINGS."""
    return [(s.measure, figure(s.ratio), p_text(s.p_value), p_text(s.holm_p_value)) for s in assessment.secondary]


def _estimate(adjusted: Adjusted) -> str:
    low, high = map(figure, adjusted.ratio_ci)
    return f"{figure(adjusted.ratio)} ({low} to {high}, {_p_clause(adjusted.p_value)})"


def _p_clause(p_value: float | None) -> str:
    return f"p = {p_text(p_value)}".replace("= <", "<")


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def unflagged(groups: Sequence[Description]) -> list[str]:
    return [
        f"{group.name} has no flagged frame at all. A recorder wired before the device, or a marker that was not"
        " recognised, looks the same: watch a recording before you trust this."
        for group in groups
        if group.n and not group.flagged_frames
    ]


def cautions(comparison: Comparison) -> list[str]:
    """What a reader of this result could otherwise miss."""
    found = unflagged(comparison.groups)
    if comparison.ratio_ci and comparison.verdict is not Verdict.TOO_FEW:
        low, high = comparison.ratio_ci
        if (low <= 1 <= high) == (comparison.verdict in (Verdict.WORSE, Verdict.LOWER)):
            found.append("The test and the interval disagree on whether the two differ. The verdict follows the test.")
    return found


def key_figures(comparison: Comparison) -> list[tuple[str, str, str]]:
    """A label, a figure and a note: each group's mean, and their ratio."""
    return [
        *(
            (f"Mean FPD, {group.name}", figure(group.mean_fpd_percent, unit="%"), f"Procedures: {group.n:,}")
            for group in comparison.groups
        ),
        ("Ratio to the reference", figure(comparison.ratio), interval_text(comparison)),
    ]


def inclusion_rows(sides: Sequence[tuple[int, Mapping[str, int]]]) -> list[tuple[str, ...]]:
    """From each side's number of procedures counted, and its numbers left out by reason."""
    reasons = sorted({reason for _, excluded in sides for reason in excluded})
    return [
        ("Counted", *(f"{counted:,}" for counted, _ in sides)),
        ("Left out, in all", *(f"{sum(excluded.values()):,}" for _, excluded in sides)),
        *((f"– {reason}", *(f"{excluded.get(reason, 0):,}" for _, excluded in sides)) for reason in reasons),
    ]


def measure_rows(comparison: Comparison) -> list[tuple[str, str, str]]:
    """A label and each group's figure, for every measure that at least one group has."""
    first, second = map(measures_of, comparison.groups)
    return [(label, first.get(label, NOT_DEFINED), second.get(label, NOT_DEFINED)) for label in first | second]


def significance_rows(comparison: Comparison) -> list[tuple[str, str]]:
    """A label and its two-sided p, the deciding test first."""
    how = f"{'all' if comparison.exact else 'a seeded sample of'} {comparison.permutations:,} permutations"
    how = f" ({how})" if comparison.permutations else ""
    if isinstance(comparison, PairedComparison):
        return [
            (f"Paired permutation{how}", p_text(comparison.p_value)),
            ("Paired t", p_text(comparison.paired_t)),
            ("Wilcoxon signed-rank", p_text(comparison.wilcoxon)),
        ]
    return [
        (f"Studentised permutation{how}", p_text(comparison.p_value)),
        ("Welch", p_text(comparison.tests.welch)),
        ("Student", p_text(comparison.tests.student)),
        ("Mann-Whitney", p_text(comparison.tests.mann_whitney)),
    ]


def as_json(comparison: Comparison, warnings: Sequence[str] = ()) -> dict[str, Any]:
    return asdict(comparison) | {
        "more_needed": more_needed(comparison),
        "summary": sentence(comparison),
        "warnings": [*warnings, *cautions(comparison)],
    }


def assessment_json(assessment: Assessment, warnings: Sequence[str] = ()) -> dict[str, Any]:
    beside = asdict(assessment)
    del beside["comparison"]
    paired = isinstance(assessment.comparison, PairedComparison)
    return as_json(assessment.comparison, warnings) | beside | {"paired": paired}


def measures_of(group: Description) -> dict[str, str]:
    rows = {
        "Procedures": f"{group.n:,}",
        "Measured frames": f"{group.frames:,}",
        "Flagged frames": f"{group.flagged_frames:,}" if group.n else NOT_DEFINED,
        "FPD, mean ± SD": _spread(group.mean_fpd_percent, group.sd_fpd_percent, 2, "%"),
        "FPD, median": figure(group.median_fpd_percent, unit="%"),
        "Flagged frames a minute, mean ± SD": _spread(
            group.mean_flagged_frames_per_minute, group.sd_flagged_frames_per_minute, 1
        ),
    }
    if group.mean_boxes is not None:
        rows["Boxes a procedure"] = figure(group.mean_boxes, 1)
    if group.mean_events and group.mean_events_per_minute:
        for least_s, count, rate in zip(
            DURATION_CLASSES_S, group.mean_events, group.mean_events_per_minute, strict=True
        ):
            rows[f"Events {event_length(least_s)}, a procedure (a minute)"] = f"{figure(count, 1)} ({figure(rate, 1)})"
    return rows


def _spread(mean: float | None, sd: float | None, decimals: int, unit: str = "") -> str:
    if sd is None:
        return figure(mean, decimals, unit)
    return f"{figure(mean, decimals)} ± {figure(sd, decimals, unit)}"
