"""Page's sum, and the limit on it that keeps to a budget of false alarms, found by seeded simulation."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Values = NDArray[np.float64]
SEED = 2026
SIMULATED_STREAMS = 6000
SIMULATED_PROCEDURES = 2_000_000
LONGEST_SIMULATED = 1000
# Limits are tried at these values, and read off between them.
_TRIED = np.geomspace(0.5, 120, 22, dtype=np.float32)
_ENOUGH_ALARMS = 12
_VALUES_A_BLOCK = 15_000


@dataclass(frozen=True)
class Budget:
    """The chance of a false alarm within so many procedures, for each side."""

    chance: float = 0.1
    procedures: int = 100


@dataclass(frozen=True)
class Allowance:
    """The false alarms to expect in so many procedures, for each side, when the sum restarts after every one.

    An unlucky baseline alarms again and again, so this asks for a higher limit than a `Budget` of the same size.
    """

    alarms: float
    procedures: int


class Steps(NamedTuple):
    """Each procedure's log-likelihood ratio, along the last axis."""

    rise: Values
    fall: Values


class Limits(NamedTuple):
    rise: float
    fall: float


def cumulate(steps: Values, start: float = 0) -> Values:
    """Page's sum, which never falls below zero, along the last axis."""
    totals = start + steps.cumsum(-1)
    sums: Values = totals - np.minimum.accumulate(np.minimum(totals, 0), axis=-1)
    return sums


def first_over(sums: Values, limit: float) -> int | None:
    """Procedures up to and including the alarm."""
    over = np.flatnonzero(sums > limit)
    return int(over[0]) + 1 if len(over) else None


def in_blocks(*arrays: Values) -> Iterator[tuple[Values, ...]]:
    """A few streams at a time, so that the work on them stays in the processor's cache."""
    rows = max(1, _VALUES_A_BLOCK // arrays[0].shape[1])
    return (tuple(array[first : first + rows] for array in arrays) for first in range(0, len(arrays[0]), rows))


def find_limits(simulate: Callable[[Generator, int, int], Iterable[Steps]], budget: Budget | Allowance) -> Limits:
    """`simulate(rng, streams, procedures)` draws blocks of unchanged streams, each with an estimated baseline."""
    rng = np.random.default_rng(SEED)
    if isinstance(budget, Budget):
        blocks = simulate(rng, SIMULATED_STREAMS, budget.procedures)
        highest = np.hstack([[cumulate(side).max(1) for side in block] for block in blocks])
        return Limits(*(float(np.quantile(side, 1 - budget.chance)) for side in highest))
    length = min(budget.procedures, LONGEST_SIMULATED)
    streams = min(SIMULATED_STREAMS, SIMULATED_PROCEDURES // length)
    allowed = budget.alarms / budget.procedures * streams * length
    # The simulated count has an error of its own, and unlucky baselines raise their alarms in bunches.
    allowed /= 1 + 3 / max(allowed, 9) ** 0.5
    sides = zip(*simulate(rng, streams, length), strict=True)
    return Limits(*(_limit_for(_alarms_with_restarts(np.vstack(side)), allowed) for side in sides))


def _alarms_with_restarts(steps: Values) -> Values:
    """How many alarms all the streams raise, at each limit tried."""
    sums, alarms = np.zeros((len(_TRIED), len(steps)), np.float32), np.zeros((len(_TRIED), len(steps)), np.int16)
    for step in np.ascontiguousarray(steps.T, np.float32):
        sums += step
        over = sums > _TRIED[:, None]
        alarms += over
        sums *= (sums > 0) & ~over
    return np.asarray(alarms.sum(1), float)


def _limit_for(alarms: Values, allowed: float) -> float:
    """Alarms fall about as a power of the limit. Past the last limit that raised enough to count, that line goes on."""
    counted = max(2, int((alarms >= _ENOUGH_ALARMS).sum()))
    rarity, limits = -np.log(np.maximum(alarms[:counted], 0.5)), np.log(_TRIED[:counted])
    beyond = max(0, -np.log(allowed) - rarity[-1]) * (limits[-1] - limits[-2]) / max(rarity[-1] - rarity[-2], 0.5)
    return float(np.exp(np.interp(-np.log(allowed), rarity, limits) + beyond))
