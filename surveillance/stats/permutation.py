"""The two-sided studentised permutation test (Janssen 1997): Welch's t, against its own permutations.

Sealed reports are checked by running this again, so the permutations that a seed gives must never change.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

EXACT_UP_TO = 1_000_000
_KEYS_A_BATCH = 250_000
# On standardised values. Below the floor a variance is rounding error, and within the tolerance two t's are a tie.
_VARIANCE_FLOOR = 1e-7
_TIE_TOLERANCE = 1e-7

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class PermutationTest:
    p_value: float
    permutations: int
    exact: bool


def permutation_test(first: Sequence[float], second: Sequence[float], seed: int) -> PermutationTest:
    """Each side needs two values. The result depends on the order of neither the values nor the sides."""
    smaller = min(sorted(first), sorted(second), key=lambda side: (len(side), side))
    pooled = np.sort([*first, *second])
    size, total = len(smaller), len(pooled)
    centre, scale = pooled.mean(), pooled.std() if pooled[0] < pooled[-1] else 1.0
    moments = _moments((pooled - centre) / scale)
    whole = moments.sum(axis=0)
    observed = _welch_t_squared(_moments((np.array(smaller) - centre) / scale).sum(axis=0), whole, size, total)

    def as_extreme(sums: Floats) -> int:
        return int((_welch_t_squared(sums, whole, size, total) >= observed * (1 - _TIE_TOLERANCE) - 1e-14).sum())

    # The smaller side of any count under the limit has at most 11, and `comb` of large sides is slow.
    if size < 20 and (splits := math.comb(total, size)) <= EXACT_UP_TO:
        return PermutationTest(as_extreme(_every_sum(moments, size)) / splits, splits, exact=True)
    draws = 99_999 if total <= 200 else 9_999 if total <= 20_000 else 1_999
    hits = sum(map(as_extreme, _random_sums(moments, size, draws, seed)))
    # The observed split counts as one more, which keeps the level exact (Phipson and Smyth 2010).
    return PermutationTest((hits + 1) / (draws + 1), draws, exact=False)


def _moments(values: Floats) -> Floats:
    return np.stack([values, values**2], axis=-1)


def _welch_t_squared(sums: Floats, whole: Floats, size: int, total: int) -> Floats:
    """From one side's sum and sum of squares, in the last axis."""

    def mean_and_its_variance(side: Floats, n: int) -> tuple[Floats, Floats]:
        mean = side[..., 0] / n
        return mean, (side[..., 1] / n - mean**2) / (n - 1)

    mean, variance = mean_and_its_variance(sums, size)
    other_mean, other_variance = mean_and_its_variance(whole - sums, total - size)
    return (mean - other_mean) ** 2 / np.maximum(variance + other_variance, _VARIANCE_FLOOR)


def _every_sum(moments: Floats, size: int) -> Floats:
    """Subsets are kept in order of their last member, so those that end before a row are a prefix."""
    sums = moments
    for members in range(1, size):
        sums = np.concatenate([sums[: math.comb(row, members)] + moments[row] for row in range(len(moments))])
    return sums


def _random_sums(moments: Floats, size: int, draws: int, seed: int) -> Iterator[Floats]:
    """Takes the rows with the smallest random keys: NumPy keeps a raw stream across releases, but not its shuffles."""
    stream = np.random.PCG64(seed)
    batch = max(1, _KEYS_A_BATCH // len(moments))
    for done in range(0, draws, batch):
        keys = stream.random_raw((min(batch, draws - done), len(moments)))
        chosen = keys <= np.partition(keys, size - 1, axis=1)[:, size - 1 : size]
        yield chosen.astype(np.float64) @ moments
