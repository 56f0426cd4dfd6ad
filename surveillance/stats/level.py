"""A two-sided CUSUM for a score such as image quality, tuned to a shift of one SD."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from surveillance.stats.limits import Allowance, Budget, Limits, Steps, find_limits

# Scores pile up under their top mark and trail off below it, so one procedure's weight is capped.
MOST_SDS = 2.5
# On a scale of 1 to 5. A smaller shift means nothing, however steady the baseline was.
LEAST_SD = 0.1


@dataclass(frozen=True)
class Level:
    procedures: int
    mean: float
    sd: float


def fit_level(scores: Sequence[float]) -> Level:
    """From two scores or more."""
    return Level(len(scores), statistics.fmean(scores), max(statistics.stdev(scores), LEAST_SD))


def evidence(level: Level, scores: ArrayLike) -> Steps:
    return _steps((np.asarray(scores, float) - level.mean) / level.sd)


def limits(level: Level, budget: Budget | Allowance) -> Limits:
    return _limits(level.procedures, budget)


def _steps(standardised: ArrayLike) -> Steps:
    capped = np.clip(standardised, -MOST_SDS, MOST_SDS)
    return Steps(capped - 0.5, -capped - 0.5)


@cache
def _limits(baseline: int, budget: Budget | Allowance) -> Limits:
    def simulate(rng: Generator, streams: int, procedures: int) -> list[Steps]:
        mean = rng.normal(0, baseline**-0.5, (streams, 1))
        sd = np.sqrt(rng.chisquare(baseline - 1, (streams, 1)) / (baseline - 1))
        return [_steps((rng.standard_normal((streams, procedures)) - mean) / sd)]

    return find_limits(simulate, budget)
