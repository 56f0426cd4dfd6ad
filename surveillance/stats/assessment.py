"""A comparison with everything that stands beside its deciding test."""

from dataclasses import dataclass

from surveillance.stats.comparison import DEFAULT_METHOD, Comparison, Method, compare
from surveillance.stats.groups import Group
from surveillance.stats.paired import compare_pairs
from surveillance.stats.regression import Adjusted, QualityAllowance, adjust, allow_for_quality
from surveillance.stats.secondary import Secondary, secondary_tests


@dataclass(frozen=True)
class Assessment:
    comparison: Comparison
    secondary: tuple[Secondary, ...]
    adjusted: Adjusted | None = None
    quality: QualityAllowance | None = None


def assess(first: Group, second: Group, method: Method = DEFAULT_METHOD) -> Assessment:
    return Assessment(
        compare(first, second, method),
        secondary_tests(first, second),
        adjust(first, second, method.alpha),
        allow_for_quality(first, second, method.alpha),
    )


def assess_pairs(first: Group, second: Group, method: Method = DEFAULT_METHOD) -> Assessment:
    """The tallies match by position. Both sides saw the same videos, so there is nothing to adjust for."""
    return Assessment(compare_pairs(first, second, method), secondary_tests(first, second, paired=True))
