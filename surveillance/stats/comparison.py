"""Two groups of procedures, compared on FPD."""

import math
import warnings
from dataclasses import dataclass
from enum import StrEnum

import scipy

from surveillance.stats.groups import Description, Group, describe
from surveillance.stats.permutation import permutation_test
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
    groups = describe(first), describe(second)
    before, after = (group.mean_fpd_percent for group in groups)
    fewest = min(group.n for group in groups)
    test = permutation_test(first.fpd_percents, second.fpd_percents, method.seed) if fewest > 1 else None
    interval = ratio_interval(first, second, 1 - method.alpha)

    if test is None or fewest < method.min_procedures:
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
        tests=_other_tests(first.fpd_percents, second.fpd_percents),
        verdict=verdict,
        method=method,
    )


def _other_tests(first: list[float], second: list[float]) -> OtherTests:
    if not first or not second:
        return OtherTests(None, None, None)
    distinct = len({*first, *second})
    exact = distinct == len(first) + len(second) and len(first) * len(second) <= _EXACT_RANK_TEST_UP_TO_PAIRS
    ranks = (
        scipy.stats.mannwhitneyu(first, second, method="exact" if exact else "asymptotic").pvalue if distinct > 1 else 1
    )
    return OtherTests(_t_test(first, second, pooled=False), _t_test(first, second, pooled=True), float(ranks))


def _t_test(first: list[float], second: list[float], *, pooled: bool) -> float | None:
    if len(set(first)) == len(set(second)) == 1:
        return None
    # SciPy warns of a side with one value, and of one with no spread. The first gives NaN; the second is sound.
    with warnings.catch_warnings(action="ignore"):
        p_value = float(scipy.stats.ttest_ind(first, second, equal_var=pooled).pvalue)
    return p_value if math.isfinite(p_value) else None
