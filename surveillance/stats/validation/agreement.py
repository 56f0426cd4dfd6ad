"""Kappa: how far raters agree beyond chance."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from surveillance.stats.validation.estimates import Codes, Estimate, Floats, Spread, allow_for_patients, patient_codes
from surveillance.stats.validation.proportions import clustered_wilson

Weighting = Literal["plain", "linear", "quadratic"]

_BANDS = ((0.8, "almost perfect"), (0.6, "substantial"), (0.4, "moderate"), (0.2, "fair"), (0.0, "slight"))


@dataclass(frozen=True)
class Kappa(Estimate):
    """`agreed` is the share of pairs of answers that are the same."""

    cases: int
    agreed: float

    @property
    def strength(self) -> str:
        """Landis and Koch's word for it."""
        return next((word for floor, word in _BANDS if round(self.value, 2) > floor), "no better than chance")


def cohen_kappa(
    first: Sequence[Hashable],
    second: Sequence[Hashable],
    weighting: Weighting = "plain",
    *,
    scale: Sequence[Hashable] | None = None,
    patients: ArrayLike | None = None,
) -> Kappa | None:
    """Two raters' answers, case by case. None under two cases, or where every answer is the same one.

    Weights count steps along `scale`, lowest first. Without one, numbers lie as far apart as their values.
    """
    from statsmodels.stats.inter_rater import cohens_kappa

    answers, places = _coded([first, second], scale, ordered=weighting != "plain")
    if len(first) < 2 or len(np.unique(answers)) < 2:
        return None
    distance = np.abs(places[:, None] - places) / np.ptp(places)
    penalty = {"plain": np.sign(distance), "linear": distance, "quadratic": distance**2}[weighting]
    table = np.zeros_like(penalty)
    np.add.at(table, tuple(answers), 1)
    with np.errstate(all="ignore"):  # Its test against zero divides by nothing when a rater never varies.
        value = float(cohens_kappa(table, weights=penalty, return_results=False))
    rows, columns = table.sum(axis=1) / len(first), table.sum(axis=0) / len(first)
    by_chance = ((penalty @ columns)[answers[0]] + (rows @ penalty)[answers[1]]) / 2
    agreed = float(np.mean(answers[0] == answers[1]))
    return _with_interval(value, penalty[answers[0], answers[1]], by_chance, agreed, patients)


def fleiss_kappa(raters: Sequence[Sequence[Hashable]], *, patients: ArrayLike | None = None) -> Kappa | None:
    """Three or more raters' answers, a sequence a rater. None under two cases, or where every answer is the same."""
    from statsmodels.stats import inter_rater

    answers, places = _coded(raters, None, ordered=False)
    if answers.shape[1] < 2 or len(places) < 2:
        return None
    votes = np.stack([np.sum(answers == answer, axis=0) for answer in range(len(places))], axis=1)
    differing = 1 - np.sum(votes * (votes - 1), axis=1) / (len(raters) * (len(raters) - 1))
    by_chance = 1 - votes @ (votes.sum(axis=0) / votes.sum()) / len(raters)
    value = float(inter_rater.fleiss_kappa(votes))
    return _with_interval(value, differing, by_chance, 1 - float(differing.mean()), patients)


def _coded(raters: Sequence[Sequence[Any]], scale: Sequence[Hashable] | None, *, ordered: bool) -> tuple[Codes, Floats]:
    """The answers as numbers from 0, a row a rater, and where each number lies on the scale."""
    labels: list[Any] = list(scale or dict.fromkeys(chain(*raters)))
    code = {label: index for index, label in enumerate(labels)}
    answers = np.array([np.fromiter(map(code.__getitem__, rater), np.intp) for rater in raters])
    return answers, np.array(labels if ordered and not scale else range(len(labels)), dtype=float)


def _with_interval(
    value: float, differing: Floats, by_chance: Floats, agreed: float, patients: ArrayLike | None
) -> Kappa:
    """Kappa is 1 - observed ÷ chance disagreement. For independent cases, the delta method on that ratio is the
    variance of Fleiss, Cohen and Everitt (1969)."""
    cases, observed, chance = len(differing), float(differing.mean()), float(by_chance.mean())
    codes = patient_codes(patients, cases)
    influence = (2 * observed / chance * (by_chance - chance) - (differing - observed)) / chance / cases
    if np.allclose(influence * cases, 0):
        # As when raters never differ: the cases show no spread, but a few of them cannot prove that there is none.
        unseen = clustered_wilson(np.zeros(cases), codes)
        assert unseen is not None
        low, high = value - unseen.high / chance, value + unseen.high / chance
        return Kappa(value, max(-1.0, low), min(1.0, high), cases, agreed)
    independent = Spread(float(np.linalg.norm(influence)))
    spread = allow_for_patients(independent, influence, np.bincount(codes)[codes] / cases, codes)
    interval = spread.around(value, -1.0, 1.0)
    return Kappa(value, interval.low, interval.high, cases, agreed)
