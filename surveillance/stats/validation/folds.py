"""Cross-validation by patient. All folds are pooled, and none is picked."""

from dataclasses import dataclass

import numpy as np

from surveillance.stats.validation import roc
from surveillance.stats.validation.accuracy import Accuracy, accuracy_of
from surveillance.stats.validation.cases import Cases
from surveillance.stats.validation.estimates import Codes, Estimate, Flags, Floats, patient_codes
from surveillance.stats.validation.scores import direction, rising

FOLDS = 4


@dataclass(frozen=True)
class Fold:
    name: str
    cases: int
    positives: int
    cutoff: float
    """The best on the other folds."""
    auc: Estimate | None


@dataclass(frozen=True)
class CrossValidation:
    score: str
    folds: list[Fold]
    auc: Estimate
    pooled: Accuracy
    """Each case called at its own fold's cut-off."""


def cross_validate(cases: Cases, name: str) -> CrossValidation | None:
    """Over the table's folds, or else four dealt here. None where, without some fold, a class has too few cases."""
    given = bool(cases.design.fold)
    cases = cases.having("truth", f"score {name}", *["fold"] * given)
    truth, score, patients = cases.truth, rising(cases, name), cases.patients
    if not roc.has_both_classes(truth):
        return None
    places = cases["fold"].astype(np.intp) if given else deal(truth, score, patients)
    called, folds = np.zeros_like(truth), []
    for place in np.unique(places):
        held = places == place
        if not roc.has_both_classes(truth[~held]):
            return None
        cutoff = roc.best_cutoff(truth[~held], score[~held])
        called[held] = score[held] >= cutoff
        area = roc.auc(truth[held], score[held], patients[held]) if roc.has_both_classes(truth[held]) else None
        label = cases.labels["fold"][place] if given else str(place + 1)
        folds.append(Fold(label, int(held.sum()), int(truth[held].sum()), direction(cases, name) * cutoff, area))
    return CrossValidation(name, folds, roc.auc(truth, score, patients), accuracy_of(truth, called, patients))


def deal(truth: Flags, score: Floats, patients: Codes) -> Codes:
    """A fold for each case, whole patients at a time, balanced in class and size. The table's order plays no part."""
    codes = patient_codes(patients, len(truth))
    sizes, positives = np.bincount(codes), np.bincount(codes, truth)
    # Tells patients apart by their cases, and not by their place in the table.
    marks = np.bincount(codes, np.log1p(2 * np.unique(score, return_inverse=True)[1] + truth)).round(9)
    chance = np.empty(len(sizes))
    # NumPy has frozen this generator's stream, so a sealed report recomputes with any later release.
    chance[np.lexsort((marks, sizes, positives))] = np.random.RandomState(0).random_sample(len(sizes))
    places = np.empty(len(sizes), np.intp)
    places[np.lexsort((chance, sizes, positives > 0))] = np.arange(len(sizes)) % FOLDS
    return places[codes]
