"""Two groups of procedures, compared on FPD."""

import math
import warnings
from dataclasses import dataclass
from enum import StrEnum

import scipy

from surveillance.stats.groups import Description, Group, describe
from surveillance.stats.permutation import Floats, PermutationTest, permutation_test
from surveillance.stats.ratio import ratio_interval

_EXACT_RANK_TEST_UP_TO_PAIRS = 2_500


class Verdict(StrEnum):
    TOO_FEW = "too_few"
    WORSE = "worse"
    LOWER = "lower"
    WITHIN_MARGIN = "within_margin"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Method:
    alpha: float = 0.05
    margin: float = 1.25
    min_procedures: int = 5
    seed: int = 1


DEFAULT_METHOD = Method()


@dataclass(frozen=True)
class OtherTests:
    """Two-sided p-values, shown beside the permutation test. They decide nothing."""

    welch: float | None
    student: float | None
    mann_whitney: float | None


@dataclass(frozen=True)
class Comparison:
    """None is a figure that these data do not define."""

    groups: tuple[Description, Description]
    ratio: float | None
    ratio_ci: tuple[float, float] | None
    p_value: float | None
    permutations: int
    exact: bool
    tests: OtherTests
    verdict: Verdict
    method: Method


def compare(first: Group, second: Group, method: Method = DEFAULT_METHOD) -> Comparison:
    """`first` is the reference."""
    can_test = min(len(first.tallies), len(second.tallies)) > 1
    test = permutation_test(first.fpd_percents, second.fpd_percents, method.seed) if can_test else None
    interval = ratio_interval(first, second, 1 - method.alpha)
    return decide((describe(first), describe(second)), test, interval, other_tests(first, second), method)


def decide(
    groups: tuple[Description, Description],
    test: PermutationTest | None,
    interval: tuple[float, float] | None,
    tests: OtherTests,
    method: Method,
) -> Comparison:
    before, after = (group.mean_fpd_percent for group in groups)
    if test is None or min(group.n for group in groups) < method.min_procedures:
        verdict = Verdict.TOO_FEW
    elif test.p_value < method.alpha:
        verdict = Verdict.WORSE if (after or 0) > (before or 0) else Verdict.LOWER
    elif interval and interval[1] < method.margin:
        verdict = Verdict.WITHIN_MARGIN
    else:
        verdict = Verdict.INCONCLUSIVE

    return Comparison(
        groups=groups,
        ratio=after / before if before and after is not None else None,
        ratio_ci=interval,
        p_value=test.p_value if test else None,
        permutations=test.permutations if test else 0,
        exact=test.exact if test else False,
        tests=tests,
        verdict=verdict,
        method=method,
    )


def other_tests(one: Group, other: Group) -> OtherTests:
    first, second = one.fpd_percents, other.fpd_percents
    if not first or not second:
        return OtherTests(None, None, None)
    distinct = len({*first, *second})
    exact = distinct == len(first) + len(second) and len(first) * len(second) <= _EXACT_RANK_TEST_UP_TO_PAIRS
    ranks = (
        scipy.stats.mannwhitneyu(first, second, method="exact" if exact else "asymptotic").pvalue if distinct > 1 else 1
    )
    return OtherTests(t_test(first, second, pooled=False), t_test(first, second, pooled=True), float(ranks))


def t_test(first: list[float] | Floats, second: list[float] | Floats, *, pooled: bool) -> float | None:
    if len(set(first)) == len(set(second)) == 1:
        return None
    # SciPy warns of a side with one value, and of one with no spread. The first gives NaN; the second is sound.
    with warnings.catch_warnings(action="ignore"):
        p_value = float(scipy.stats.ttest_ind(first, second, equal_var=pooled).pvalue)
    return p_value if math.isfinite(p_value) else None
