"""Decision curves (Vickers and Elkin 2006): true positives a case, less false ones weighted by the risk accepted."""

from dataclasses import dataclass

import numpy as np

from surveillance.stats.validation.estimates import Flags, Floats

THRESHOLDS = np.arange(1, 100) / 100


@dataclass(frozen=True)
class DecisionCurve:
    """Net benefit at each threshold probability from 1 to 99%. Acting on no case has none."""

    prevalence: float
    act_on_all: list[float]
    at_cutoff: list[float]
    as_risk: list[float] | None
    """Acting where the score, read as a probability, reaches the threshold."""


def decision_curve(truth: Flags, called: Flags, risk: Floats | None, prevalence: float | None) -> DecisionCurve:
    """At the stated prevalence, or else at that of the cases."""
    share = float(truth.mean()) if prevalence is None else prevalence
    # A risk is that among cases like these. Where the condition is rarer, it takes a higher one to reach a threshold.
    odds = THRESHOLDS / (1 - THRESHOLDS) * (truth.mean() / (1 - truth.mean())) / (share / (1 - share))
    in_these_cases = odds / (1 + odds)

    def net_benefit(found: Floats | float, false: Floats | float) -> list[float]:
        return list((found * share - false * (1 - share) * THRESHOLDS / (1 - THRESHOLDS)).tolist())

    def reaching(risks: Floats) -> Floats:
        return np.asarray(1 - np.searchsorted(np.sort(risks), in_these_cases.round(12)) / len(risks))

    return DecisionCurve(
        share,
        act_on_all=net_benefit(1.0, 1.0),
        at_cutoff=net_benefit(float(called[truth].mean()), float(called[~truth].mean())),
        as_risk=None if risk is None else net_benefit(reaching(risk[truth]), reaching(risk[~truth])),
    )
