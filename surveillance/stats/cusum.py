"""A two-sided likelihood-ratio CUSUM for flagged frames, which are negative binomial from procedure to procedure.

Each side's limit comes from a seeded simulation of the whole method, the estimating of the baseline included.
A limit that took the baseline for the truth would raise twice the false alarms that it promised.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from surveillance.stats.groups import Tally

Values = NDArray[np.float64]
SEED = 2026
SIMULATED_STREAMS = 6000
# The change that each side is quickest to see: between a half more and a doubling, or the same fall.
TUNED_RATIO = 1.85
# One procedure counts as at most this many SDs from the mean, so that tails heavier than the model's raise no alarm.
MOST_SDS = 3.3
LEAST_DISPERSION = 0.005


@dataclass(frozen=True)
class Budget:
    """The chance of a false alarm within so many procedures, for each side."""

    chance: float = 0.1
    procedures: int = 100


@dataclass(frozen=True, eq=False)
class Side:
    sums: Values
    """After each procedure that follows the baseline."""
    limit: float

    @property
    def first_alarm(self) -> int | None:
        """Procedures after the baseline, up to and including the alarm."""
        over = np.flatnonzero(self.sums > self.limit)
        return int(over[0]) + 1 if len(over) else None


@dataclass(frozen=True, eq=False)
class Chart:
    baseline_fpd_percent: float
    dispersion: float
    rise: Side
    fall: Side


def monitor(baseline: Sequence[Tally], later: Sequence[Tally], budget: Budget) -> Chart:
    """The limits follow from the baseline alone, so later procedures never move them."""
    flagged, frames = _columns(baseline)
    rate, dispersion = _estimate(flagged, frames)
    typical_count = float(rate[0] / np.mean(1 / frames))
    limits = _limits(len(baseline), _rounded(typical_count, 1.25), _rounded(float(dispersion[0]), 1.05), budget)
    flagged, frames = _columns(later)
    rise, fall = (
        Side(cumulate(_evidence(flagged, rate * frames, dispersion, ratio)), limit)
        for ratio, limit in zip((TUNED_RATIO, 1 / TUNED_RATIO), limits, strict=True)
    )
    return Chart(100 * float(rate[0]), float(dispersion[0]), rise, fall)


def cumulate(steps: Values) -> Values:
    """Page's sum, which never falls below zero, along the last axis."""
    totals = steps.cumsum(-1)
    sums: Values = totals - np.minimum.accumulate(np.minimum(totals, 0), axis=-1)
    return sums


def _columns(tallies: Sequence[Tally]) -> tuple[Values, Values]:
    return np.array([t.flagged_frames for t in tallies], float), np.array([t.frames for t in tallies], float)


def _estimate(flagged: Values, frames: Values) -> tuple[Values, Values]:
    """The mean rate, and by moments the dispersion φ in variance = mean + φ × mean², along the last axis."""
    rates = flagged / frames
    # A baseline of zeros is read as half a flagged frame in all.
    rate = np.maximum(rates.mean(-1, keepdims=True), 0.5 / frames.sum(-1, keepdims=True))
    excess = rates.var(-1, ddof=1, keepdims=True) - rate * (1 / frames).mean(-1, keepdims=True)
    return rate, np.maximum(excess / rate**2, LEAST_DISPERSION)


def _evidence(flagged: Values, expected: Values, dispersion: Values, ratio: float) -> Values:
    """The log-likelihood ratio of a mean of `ratio × expected` against `expected`."""
    spread = MOST_SDS * np.sqrt(dispersion + 1 / expected)
    counts = flagged.clip(expected * np.exp(-spread), expected * (1 + spread))
    shift = np.log1p(dispersion * expected * ratio) - np.log1p(dispersion * expected)
    evidence: Values = counts * math.log(ratio) - (counts + 1 / dispersion) * shift
    return evidence


def _rounded(value: float, step: float) -> float:
    """To a power of `step`: the limits hardly differ within one, and like streams then share a simulation."""
    return step ** round(math.log(value, step))


@cache
def _limits(baseline: int, count: float, dispersion: float, budget: Budget) -> tuple[float, ...]:
    rng = np.random.default_rng(SEED)
    size = (SIMULATED_STREAMS, baseline + budget.procedures)
    flagged = rng.negative_binomial(1 / dispersion, 1 / (1 + dispersion * count), size).astype(float)
    expected, estimated = _estimate(flagged[:, :baseline], np.ones(baseline))
    peaks = (
        cumulate(_evidence(flagged[:, baseline:], expected, estimated, ratio)).max(1)
        for ratio in (TUNED_RATIO, 1 / TUNED_RATIO)
    )
    return tuple(float(np.quantile(peak, 1 - budget.chance)) for peak in peaks)
