"""How often a yes-or-no call is right, and what that is worth where the condition is rarer."""

import math
from dataclasses import dataclass

import numpy as np

from surveillance.stats.validation.estimates import Codes, Estimate, Flags
from surveillance.stats.validation.proportions import Proportion, clustered_wilson


@dataclass(frozen=True)
class Accuracy:
    """A measure is None where it has no cases, as PPV has when nothing is called positive."""

    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int
    sensitivity: Proportion | None
    specificity: Proportion | None
    ppv: Proportion | None
    npv: Proportion | None
    accuracy: Proportion | None
    f1: Estimate | None


@dataclass(frozen=True)
class AtPrevalence:
    prevalence: float
    ppv: Estimate | None
    npv: Estimate | None


def accuracy_of(truth: Flags, called: Flags, patients: Codes) -> Accuracy:
    def right_among(chosen: Flags) -> Proportion | None:
        return clustered_wilson((truth == called)[chosen], patients[chosen])

    # F1 = 2J ÷ (1 + J), where J is a plain proportion: the true positives among all but the true negatives.
    jaccard = right_among(truth | called)
    return Accuracy(
        true_positives=int(np.sum(truth & called)),
        false_negatives=int(np.sum(truth & ~called)),
        false_positives=int(np.sum(~truth & called)),
        true_negatives=int(np.sum(~truth & ~called)),
        sensitivity=right_among(truth),
        specificity=right_among(~truth),
        ppv=right_among(called),
        npv=right_among(~called),
        accuracy=right_among(np.ones_like(truth)),
        f1=Estimate(*(2 * j / (1 + j) for j in (jaccard.value, jaccard.low, jaccard.high))) if jaccard else None,
    )


def at_prevalence(sensitivity: Estimate, specificity: Estimate, prevalence: float) -> AtPrevalence:
    """Bayes' rule, with the prevalence taken as known."""
    return AtPrevalence(
        prevalence,
        ppv=_predictive_value(sensitivity, _complement(specificity), prevalence),
        npv=_predictive_value(specificity, _complement(sensitivity), 1 - prevalence),
    )


def _complement(share: Estimate) -> Estimate:
    return Estimate(1 - share.value, 1 - share.high, 1 - share.low)


def _predictive_value(right: Estimate, wrong: Estimate, prior: float) -> Estimate | None:
    if not right.value and not wrong.value:
        return None
    odds = prior / (1 - prior)
    least = odds * _least_ratio(right, wrong)
    value = odds * right.value / (odds * right.value + wrong.value)
    return Estimate(value, least / (1 + least), odds / (odds + _least_ratio(wrong, right)))


def _least_ratio(top: Estimate, bottom: Estimate) -> float:
    """The lower limit of a ratio from the limits of its parts (Donner and Zou 2012), in a form that survives zeros."""
    product = top.value * bottom.value
    below, above = top.low * (2 * top.value - top.low), bottom.high * (2 * bottom.value - bottom.high)
    return below / (product + math.sqrt(max(0.0, product**2 - below * above))) if below > 0 else 0.0
