"""The same videos through two versions, compared pair by pair.

Sealed reports are checked by running this again, so the signs that a seed gives must never change.
"""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import scipy

from surveillance.stats.comparison import DEFAULT_METHOD, Comparison, Method, decide, other_tests
from surveillance.stats.groups import Group, describe
from surveillance.stats.permutation import Floats, PermutationTest

EXACT_UP_TO_PAIRS = 19
_SIGNS_A_BATCH = 1_000_000


@dataclass(frozen=True)
class PairedComparison(Comparison):
    paired_t: float | None
    wilcoxon: float | None


def compare_pairs(first: Group, second: Group, method: Method = DEFAULT_METHOD) -> PairedComparison:
    """The tallies of the two groups match by position. The order of the pairs makes no difference."""
    pairs = sorted((a.fpd_percent, b.fpd_percent) for a, b in zip(first.tallies, second.tallies, strict=True))
    before, after = np.array(pairs, float).reshape(-1, 2).T
    groups = describe(first), describe(second)
    test = _sign_flip_test(after - before, method.seed) if len(pairs) > 1 else None
    interval = _ratio_interval(before, after, min(group.flagged_frames for group in groups), method.alpha)
    return PairedComparison(
        **vars(decide(groups, test, interval, other_tests(first, second), method)),
        paired_t=paired_t(before, after),
        wilcoxon=float(scipy.stats.wilcoxon(after - before, method="auto").pvalue) if any(after != before) else None,
    )


def paired_t(before: Floats, after: Floats) -> float | None:
    if len(before) < 2 or not np.ptp(after - before):
        return None
    with warnings.catch_warnings(action="ignore"):  # SciPy warns of nearly equal differences.
        return float(scipy.stats.ttest_rel(before, after).pvalue)


def _sign_flip_test(differences: Floats, seed: int) -> PermutationTest:
    """Swapping a pair's sides leaves the sum of squares alone, so ranking by the sum is ranking by the paired t."""
    observed = abs(differences.sum()) - 1e-9 * np.abs(differences).sum()
    if len(differences) <= EXACT_UP_TO_PAIRS:
        sums = np.zeros(1)
        for difference in differences:
            sums = np.concatenate([sums + difference, sums - difference])
        return PermutationTest(float((np.abs(sums) >= observed).mean()), len(sums), exact=True)
    draws, words = 99_999 if len(differences) <= 200 else 9_999, -(-len(differences) // 64)
    stream, batch, hits = np.random.PCG64(seed), max(1, _SIGNS_A_BATCH // len(differences)), 0
    for done in range(0, draws, batch):
        raw = stream.random_raw((min(batch, draws - done), words)).astype("<u8").view(np.uint8)
        kept = np.unpackbits(raw, axis=1, count=len(differences)) @ differences
        hits += int((np.abs(2 * kept - differences.sum()) >= observed).sum())
    return PermutationTest((hits + 1) / (draws + 1), draws, exact=False)


def _ratio_interval(before: Floats, after: Floats, fewest_flagged: int, alpha: float) -> tuple[float, float] | None:
    """The delta method on the log of the ratio of means, and never narrower than the error of counting."""
    if len(before) < 2 or not fewest_flagged:
        return None
    variance = max(np.var(after / after.mean() - before / before.mean(), ddof=1) / len(before), 1 / fewest_flagged)
    reach = float(scipy.special.stdtrit(len(before) - 1, 1 - alpha / 2)) * math.sqrt(variance)
    ratio = float(after.mean() / before.mean())
    return ratio / math.exp(reach), ratio * math.exp(reach)
