"""ROC curves, their areas and DeLong's test. A higher score means positive, and a case at a cut-off is positive."""

from dataclasses import dataclass

import numpy as np

from surveillance.stats.validation.estimates import Codes, Estimate, Flags, Floats, Spread, allow_for_patients

FEWEST_A_CLASS = 2
MOST_POINTS = 200


@dataclass(frozen=True)
class Difference(Estimate):
    """The first AUC less the second. `z` and `p_value` are None where it has no spread to be tested against."""

    z: float | None
    p_value: float | None


def has_both_classes(truth: Flags) -> bool:
    return bool(min(np.sum(truth), np.sum(~truth)) >= FEWEST_A_CLASS)


def auc(truth: Flags, score: Floats, patients: Codes) -> Estimate:
    placements = _placements(truth, score)
    value = float(placements[truth].mean())
    return _spread(truth, placements - value, patients).around(value, 0.0, 1.0)


def delong(truth: Flags, first: Floats, second: Floats, patients: Codes) -> Difference:
    """Two scores of the same cases (DeLong 1988); by patient where cases share one, after Obuchowski (1997)."""
    differences = _placements(truth, first) - _placements(truth, second)
    value = float(differences[truth].mean())
    spread = _spread(truth, differences - value, patients)
    interval = spread.around(value, -1.0, 1.0)
    z = value / spread.error if spread.error else None
    return Difference(value, interval.low, interval.high, z, spread.p_value(value))


def curve(truth: Flags, score: Floats) -> list[tuple[float, float]]:
    """(1 - specificity, sensitivity) from the strictest cut-off down, thinned evenly along the curve."""
    _, positives, negatives = _at_or_above(truth, score)
    points = np.column_stack([np.r_[0, negatives[::-1]] / negatives[0], np.r_[0, positives[::-1]] / positives[0]])
    if len(points) > MOST_POINTS:
        length = points.sum(axis=1)
        reached = np.searchsorted(length, np.linspace(0, 2, MOST_POINTS // 2))
        # With the point before each, so that a long step of tied scores keeps both its ends.
        points = points[np.union1d(reached, np.maximum(reached - 1, 0))]
    return [(x, y) for x, y in points.tolist()]


def best_cutoff(truth: Flags, score: Floats) -> float:
    """The score with the highest Youden index, and of equals the most sensitive."""
    values, positives, negatives = _at_or_above(truth, score)
    youden = positives * negatives[0] - negatives * positives[0]
    # The lowest score calls every case positive, which is no test.
    return float(values[1 + np.argmax(youden[1:])] if len(values) > 1 else values[0])


def _counts(truth: Flags, score: Floats) -> tuple[Floats, Codes, Codes, Codes]:
    """The distinct scores, each case's place among them, and the positives and negatives at each."""
    values, places = np.unique(score, return_inverse=True)
    positives, negatives = (np.bincount(places[side], minlength=len(values)) for side in (truth, ~truth))
    return values, places, positives, negatives


def _at_or_above(truth: Flags, score: Floats) -> tuple[Floats, Codes, Codes]:
    values, _, positives, negatives = _counts(truth, score)
    return values, np.cumsum(positives[::-1])[::-1], np.cumsum(negatives[::-1])[::-1]


def _placements(truth: Flags, score: Floats) -> Floats:
    """For each case, the share of the other class that it is rightly ranked against. A tie counts half."""
    _, places, positives, negatives = _counts(truth, score)
    negatives_below = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    positives_above = 1 - (np.cumsum(positives) - positives / 2) / positives.sum()
    return np.asarray(np.where(truth, negatives_below[places], positives_above[places]))


def _spread(truth: Flags, deviations: Floats, patients: Codes) -> Spread:
    sizes = np.where(truth, np.sum(truth), np.sum(~truth))
    error = float(np.sqrt(np.sum(deviations**2 / (sizes * (sizes - 1.0)))))
    within_class = 2 * patients + truth
    shares = np.bincount(within_class)[within_class] / sizes
    return allow_for_patients(Spread(error if error > 1e-12 else 0.0), deviations / sizes, shares, patients)
