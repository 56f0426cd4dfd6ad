"""A figure with its interval, and its variance where cases share a patient."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.intp]

ALPHA = 0.05
# Below this, one odd patient among many would make an interval several times too wide.
FEWEST_FREEDOM = 4


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def patient_codes(patients: ArrayLike | None, cases: int) -> Codes:
    """A number from 0 for each case's patient. With none given, each case is its own."""
    return np.arange(cases) if patients is None else np.unique(np.asarray(patients), return_inverse=True)[1]


def critical_value(freedom: float = math.inf) -> float:
    return float(scipy.special.stdtrit(freedom, 1 - ALPHA / 2))


@dataclass(frozen=True)
class Spread:
    """A standard error, with the degrees of freedom of its t distribution."""

    error: float
    freedom: float = math.inf

    @property
    def reach(self) -> float:
        return critical_value(self.freedom) * self.error

    def around(self, value: float, least: float, most: float) -> Estimate:
        return Estimate(value, max(least, value - self.reach), min(most, value + self.reach))

    def p_value(self, difference: float) -> float | None:
        """Two-sided. None where the cases show no spread to test a difference against."""
        if not self.error:
            return None if difference else 1.0
        return float(2 * scipy.special.stdtr(self.freedom, -abs(difference) / self.error))


def between_patients(influence: Floats, shares: Floats, patients: Codes) -> Spread:
    """The jackknife over patients, linearised, from what each case adds to the error and its patient's share of the
    cases. The degrees of freedom are Satterthwaite's, so they fall when a few patients hold most of the errors."""
    if shares.max() > 1 - 1e-9:
        return Spread(math.inf)
    count = int(np.count_nonzero(np.bincount(patients, shares)))
    squares = (count - 1) / count * np.bincount(patients, influence / (1 - shares)) ** 2
    if (variance := float(squares.sum())) < 1e-24:
        return Spread(0.0)
    return Spread(math.sqrt(variance), min(count - 1, max(FEWEST_FREEDOM, variance**2 / float(np.sum(squares**2)))))


def allow_for_patients(independent: Spread, influence: Floats, shares: Floats, patients: Codes) -> Spread:
    """Where cases share a patient, the spread between patients, but never less than that of independent cases."""
    if np.bincount(patients).max() == 1:
        return independent
    return max(independent, between_patients(influence, shares, patients), key=lambda spread: spread.reach)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted for being several. A test that could not be made counts as one that found nothing."""
    from statsmodels.stats.multitest import multipletests

    if len(p_values) < 2:
        return list(p_values)
    adjusted = multipletests([1 if p is None else p for p in p_values], method="holm")[1]
    return [None if p is None else float(new) for p, new in zip(p_values, adjusted, strict=True)]
