"""The two-sided t-tests and rank test, and Holm's correction.

They are written out because loading scipy.stats or statsmodels takes longer than a whole comparison. The tests hold
each against those libraries.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from surveillance.stats.permutation import Floats

_EXACT_RANK_TEST_UP_TO_PAIRS = 2_500
Sample = Sequence[float] | Floats


@dataclass(frozen=True)
class _Difference:
    value: float
    error: float
    freedom: float


def t_test(first: Sample, second: Sample, *, pooled: bool) -> float | None:
    """Student's or Welch's. None where neither side varies, and for Welch's where a side has one value."""
    found = _difference(first, second, pooled)
    return float(2 * scipy.special.stdtr(found.freedom, -abs(found.value) / found.error)) if found else None


def welch_interval(first: Sample, second: Sample, confidence: float) -> list[float] | None:
    """For the second mean less the first."""
    if not (found := _difference(first, second, pooled=False)):
        return None
    reach = found.error * float(scipy.special.stdtrit(found.freedom, (1 + confidence) / 2))
    return [found.value - reach, found.value + reach]


def mann_whitney(first: Sequence[float], second: Sequence[float]) -> float:
    """Exact for small sides with no ties; otherwise by the normal approximation, corrected for ties and continuity."""
    _, places, ties = np.unique([*first, *second], return_inverse=True, return_counts=True)
    if len(ties) == 1:
        return 1.0
    size, total, pairs = len(first), len(places), len(first) * len(second)
    u = (ties.cumsum() - (ties - 1) / 2)[places[:size]].sum() - size * (size + 1) / 2
    u = min(u, pairs - u)
    if len(ties) == total and pairs <= _EXACT_RANK_TEST_UP_TO_PAIRS:
        return min(1.0, 2 * _splits_up_to(int(u), *sorted((size, total - size))) / math.comb(total, size))
    variance = pairs / 12 * (total + 1 - (ties.astype(float) ** 3 - ties).sum() / (total * (total - 1)))
    return min(1.0, float(2 * scipy.special.ndtr((u + 0.5 - pairs / 2) / math.sqrt(variance))))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return list(map(float, np.minimum(stepped, 1)[np.argsort(order)]))


def _difference(first: Sample, second: Sample, pooled: bool) -> _Difference | None:
    sides, sizes = (np.asarray(first), np.asarray(second)), np.array([len(first), len(second)])
    if sizes.min() < (1 if pooled else 2) or not any(np.ptp(side) for side in sides):
        return None
    squares = sizes * [side.var() for side in sides]
    if pooled:
        freedom = sizes.sum() - 2
        variances = squares.sum() / freedom / sizes
    else:
        variances = squares / (sizes - 1) / sizes
        freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return _Difference(float(sides[1].mean() - sides[0].mean()), math.sqrt(variances.sum()), freedom)


def _splits_up_to(u: int, smaller: int, larger: int) -> int:
    """The splits with each U are the coefficients of the product of (1 - q^(larger + i)) ÷ (1 - q^i)."""
    splits = [1] + [0] * u
    for i in range(1, smaller + 1):
        for k in range(u, larger + i - 1, -1):
            splits[k] -= splits[k - larger - i]
        for k in range(i, u + 1):
            splits[k] += splits[k - i]
    return sum(splits)
