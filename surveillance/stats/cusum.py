"""A two-sided likelihood-ratio CUSUM for flagged frames, which are negative binomial from procedure to procedure.

Each side's limit comes from a seeded simulation of the whole method, the estimating of the baseline included.
A limit that took the baseline for the truth would raise twice the false alarms that it promised.
"""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from surveillance.stats.groups import Tally
from surveillance.stats.limits import SEED, Allowance, Budget, Limits, Steps, Values, cumulate, find_limits, in_blocks

# The change that each side is quickest to see: between a half more and a doubling, or the same fall.
TUNED_RATIO = 1.85
# Steadier streams are tuned to a change of this many SDs. A larger one would hang on the dispersion's own error.
TUNED_SDS = 1.5
# One procedure counts as at most this many SDs from the mean, so that tails heavier than the model's raise no alarm.
MOST_SDS = 3.3
LEAST_DISPERSION = 0.005
LONGEST_DELAY = 500
# The error of a longer baseline hardly moves a limit, and takes long to simulate.
_LONGEST_SIMULATED_BASELINE = 400


@dataclass(frozen=True)
class Reference:
    """All that monitoring keeps of a baseline's procedures."""

    procedures: int
    rate: float
    """The mean share of frames flagged."""
    dispersion: float
    """φ in variance = mean + φ × mean²."""
    typical_frames: float
    zeros: int
    """Procedures with no flagged frame."""


@dataclass(frozen=True)
class _Model:
    """What is simulated. Limits hardly differ within a step of rounding, and like streams then share a model."""

    baseline: int
    count: float
    dispersion: float
    extra_zeros: float


def fit_reference(baseline: Sequence[Tally]) -> Reference:
    """From two procedures or more."""
    flagged, frames = columns(baseline)
    rate, dispersion = _estimate(flagged, frames)
    typical_frames = float(1 / np.mean(1 / frames))
    return Reference(len(baseline), float(rate[0]), float(dispersion[0]), typical_frames, int((flagged == 0).sum()))


def columns(tallies: Sequence[Tally]) -> tuple[Values, Values]:
    """Flagged frames, and frames."""
    return np.array([t.flagged_frames for t in tallies], float), np.array([t.frames for t in tallies], float)


def evidence(reference: Reference, flagged: ArrayLike, frames: ArrayLike) -> Steps:
    """A step depends on its procedure and baseline alone, so a version's stream can interleave its units' steps."""
    rate = reference.rate
    return _steps(
        np.asarray(flagged, float),
        rate * np.asarray(frames, float),
        np.array(reference.dispersion),
        np.array(rate * reference.typical_frames),
    )


def limits(references: Sequence[Reference], budget: Budget | Allowance) -> Limits:
    """Several units' baselines are taken as one, as short as the shortest: one busy unit may make the whole stream."""
    return _limits(_model(references), budget)


def procedures_to_notice(reference: Reference, found: Limits, ratio: float = 2) -> float:
    """The mean number of procedures up to the alarm, after the rate is multiplied by `ratio`; at most LONGEST_DELAY."""
    return _delay(_model([reference]), found, ratio)


def _estimate(flagged: Values, frames: Values) -> tuple[Values, Values]:
    """The mean rate, and by moments the dispersion, along the last axis."""
    rates = flagged / frames
    # A baseline of zeros is read as half a flagged frame in all.
    rate = np.maximum(rates.mean(-1, keepdims=True), 0.5 / frames.sum(-1, keepdims=True))
    excess = rates.var(-1, ddof=1, keepdims=True) - rate * (1 / frames).mean(-1, keepdims=True)
    return rate, np.maximum(excess / rate**2, LEAST_DISPERSION)


def _steps(flagged: Values, expected: Values, dispersion: Values, typical_count: Values) -> Steps:
    spread = MOST_SDS * np.sqrt(dispersion + 1 / expected)
    counts = flagged.clip(expected * np.exp(-spread), expected * (1 + spread))
    ratio = np.minimum(TUNED_RATIO, np.exp(TUNED_SDS * np.sqrt(dispersion + 1 / typical_count)))
    return Steps(*(_log_likelihood_ratio(counts, expected, dispersion, r) for r in (ratio, 1 / ratio)))


def _log_likelihood_ratio(counts: Values, expected: Values, dispersion: Values, ratio: Values) -> Values:
    """Of a mean of `ratio × expected` against `expected`."""
    shift = np.log1p(dispersion * expected * ratio) - np.log1p(dispersion * expected)
    return np.asarray(counts * np.log(ratio) - (counts + 1 / dispersion) * shift)


def _model(references: Sequence[Reference]) -> _Model:
    count = statistics.median(r.rate * r.typical_frames for r in references)
    dispersion = statistics.median(r.dispersion for r in references)
    zeros = statistics.median(r.zeros / r.procedures for r in references)
    baseline = min(_LONGEST_SIMULATED_BASELINE, *(r.procedures for r in references))
    return _Model(baseline, _rounded(count, 1.25), _rounded(dispersion, 1.05), _extra_zeros(zeros, count, dispersion))


def _extra_zeros(zeros: float, count: float, dispersion: float) -> float:
    """The share of procedures with no alert at all, beyond what the dispersion explains, in twentieths."""
    explained = math.pow(1 + dispersion * count, -1 / dispersion)
    return round(20 * max(0, zeros - explained) / (1 - explained)) / 20


def _rounded(value: float, step: float) -> float:
    return math.pow(step, round(math.log(value, step)))


def _simulate(model: _Model, rng: Generator, streams: int, procedures: int, ratio: float = 1) -> Iterator[Steps]:
    alerting = max(1 - model.extra_zeros, 0.05)
    # With the extra zeros, this gives the whole mean and dispersion that were seen.
    count, dispersion = model.count / alerting, max((1 + model.dispersion) * alerting - 1, LEAST_DISPERSION)

    def draw(length: int, mean: float) -> Values:
        counts = rng.negative_binomial(1 / dispersion, 1 / (1 + dispersion * mean), (streams, length)).astype(float)
        return counts * (rng.random(counts.shape) < alerting) if model.extra_zeros else counts

    expected, estimated = _estimate(draw(model.baseline, count), np.ones(model.baseline))
    for counts, mean, spread in in_blocks(draw(procedures, ratio * count), expected, estimated):
        yield _steps(counts, mean, spread, mean)


@cache
def _limits(model: _Model, budget: Budget | Allowance) -> Limits:
    return find_limits(lambda *arguments: _simulate(model, *arguments), budget)


@cache
def _delay(model: _Model, found: Limits, ratio: float) -> float:
    side = 0 if ratio > 1 else 1
    blocks = _simulate(model, np.random.default_rng(SEED), 1000, LONGEST_DELAY, ratio)
    over = np.vstack([cumulate(block[side]) > found[side] for block in blocks])
    return float(np.where(over.any(1), over.argmax(1) + 1, LONGEST_DELAY).mean())
