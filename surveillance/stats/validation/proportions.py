"""Wilson's interval for a proportion, plain and clustered by patient."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from surveillance.stats.validation.estimates import ALPHA, Estimate, between_patients, critical_value, patient_codes


@dataclass(frozen=True)
class Proportion(Estimate):
    """From 0 to 1. `effective` is how many independent cases the interval takes the `total` to be worth."""

    hits: int
    total: int
    effective: float


def wilson(hits: int, total: int) -> Proportion | None:
    """For independent cases. None when there are none."""
    return _wilson(hits / total, hits, total, total) if total else None


def clustered_wilson(
    hits: ArrayLike, patients: ArrayLike | None = None, *, totals: ArrayLike = 1, weights: ArrayLike = 1.0
) -> Proportion | None:
    """Wilson's interval at the effective number of cases (Korn and Graubard). None when there are no cases.

    A row is `hits` out of `totals`, so a flag for one case by default; `weights` are inverse chances of being sampled.
    The effective number lies between that of the patients, as if each one's cases were copies, and that of the cases.
    """
    hit, total, weight = np.broadcast_arrays(*(np.asarray(each, dtype=float) for each in (hits, totals, weights)))
    if not (whole := float(np.sum(weight * total))):
        return None
    codes = patient_codes(patients, len(hit))
    shares = np.bincount(codes, weight * total) / whole
    value = min(1.0, float(np.sum(weight * hit)) / whole)
    fewest = 1 / float(np.sum(shares**2))
    most = whole**2 / float(np.sum(weight**2 * total))
    effective = fewest
    if 0 < value < 1:
        reach = between_patients(weight * (hit - value * total) / whole, shares[codes], codes).reach
        effective = value * (1 - value) * (critical_value() / reach) ** 2 if reach else most
    return _wilson(value, round(hit.sum()), round(total.sum()), min(max(effective, fewest), most))


def _wilson(value: float, hits: int, total: int, effective: float) -> Proportion:
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(value * effective, effective, ALPHA, "wilson")
    return Proportion(value, min(float(low), value), max(float(high), value), hits, total, round(effective, 6))
