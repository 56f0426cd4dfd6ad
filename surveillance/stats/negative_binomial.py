"""Negative binomial regression with a log link, on a sparse design.

A network has hundreds of endoscopists, each a column, and statsmodels' dense fit of that takes minutes.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import scipy

from surveillance.stats.limits import Values

if TYPE_CHECKING:  # Django's start-up reaches this module, and should not pay for loading it.
    from scipy.sparse import csr_array

# Keeps the equations solvable where columns repeat each other, or a level has only zeros.
_RIDGE = 1e-7
_LOG_DISPERSIONS = (-12, 6)
_MOST_ROUNDS = 50


@dataclass(frozen=True, eq=False)
class Fit:
    coefficients: Values
    information: Values
    dispersion: float
    log_likelihood: float
    pearson: float


def fit(counts: Values, design: csr_array, log_exposure: Values) -> Fit:
    """Maximum likelihood: a round of weighted least squares for the coefficients, then the dispersion, in turn."""
    means, dispersion, last = (counts + counts.mean()) / 2, 1.0, -np.inf
    for _ in range(_MOST_ROUNDS):
        weighted = design.T * (means / (1 + dispersion * means))
        information = (weighted @ design).toarray() + _RIDGE * np.eye(design.shape[1])
        coefficients = np.linalg.solve(information, weighted @ (np.log(means) - log_exposure + counts / means - 1))
        means = np.exp((design @ coefficients + log_exposure).clip(-25, 25))
        dispersion, likelihood = _best_dispersion(counts, means)
        if abs(likelihood - last) < 1e-9 * (1 + abs(likelihood)):
            break
        last = likelihood
    pearson = ((counts - means) ** 2 / (means + dispersion * means**2)).sum()
    return Fit(coefficients, information, dispersion, likelihood, float(pearson))


def _best_dispersion(counts: Values, means: Values) -> tuple[float, float]:
    distinct, repeats = np.unique(counts, return_counts=True)
    log_means = counts @ np.log(means)

    def cost(log_dispersion: float) -> float:
        size, log_gamma = np.exp(-log_dispersion), scipy.special.gammaln
        choices = log_gamma(distinct + size) - log_gamma(size) - log_gamma(distinct + 1) + distinct * log_dispersion
        return float((counts + size) @ np.log1p(means / size) - repeats @ choices - log_means)

    best = scipy.optimize.minimize_scalar(cost, bounds=_LOG_DISPERSIONS)
    return float(np.exp(best.x)), -float(best.fun)
