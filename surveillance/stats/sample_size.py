"""How many procedures a comparison takes, for a power of 80%."""

import math
from bisect import bisect_left
from statistics import NormalDist

from surveillance.stats.comparison import Comparison, Verdict
from surveillance.stats.paired import PairedComparison

POWER = 0.8
_MOST = 10**7


def more_needed(comparison: Comparison) -> tuple[int, int] | None:
    """The procedures to add to each side for a verdict, if the ratio and spread are as they now seem.

    None when there is a verdict already, or no flagged frame to go by.
    """
    first, second = comparison.groups
    method, fewest = comparison.method, min(first.n, second.n)
    if comparison.verdict is Verdict.TOO_FEW:
        each = max(method.min_procedures, 2)
    elif comparison.verdict is not Verdict.INCONCLUSIVE or not first.flagged_frames + second.flagged_frames:
        return None
    else:
        distance, variances = _distance_and_variances(comparison)
        allowed = (distance / _standard_errors(method.alpha)) ** 2

        def is_enough(size: int) -> bool:
            return variances[0] / max(size, first.n) + variances[1] / max(size, second.n) <= allowed

        each = 1 + bisect_left(range(_MOST), True, lo=fewest, key=is_enough)
    return max(0, each - first.n), max(0, each - second.n)


def _distance_and_variances(comparison: Comparison) -> tuple[float, list[float]]:
    """How far the estimate lies from the bound that is easier to rule out, and each side's variance on that scale."""
    sides = [(group.mean_fpd_percent or 0, group.sd_fpd_percent or 0) for group in comparison.groups]
    if not comparison.ratio or not comparison.ratio_ci:
        return sides[1][0] - sides[0][0], [sd**2 for _, sd in sides]
    effect = math.log(comparison.ratio)
    distance = max(abs(effect), math.log(comparison.method.margin) - effect)
    if isinstance(comparison, PairedComparison):
        error = math.log(comparison.ratio_ci[1] / comparison.ratio) / _quantile(comparison.method.alpha)
        return distance, [error**2 * comparison.groups[0].n, 0]
    counting = [group.n / group.flagged_frames for group in comparison.groups]
    return distance, [max((sd / mean) ** 2, least) for (mean, sd), least in zip(sides, counting, strict=True)]


def _quantile(alpha: float) -> float:
    return NormalDist().inv_cdf(1 - alpha / 2)


def _standard_errors(alpha: float) -> float:
    return _quantile(alpha) + NormalDist().inv_cdf(POWER)
