"""Scores against the truth: each alone, and each pair."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from surveillance.stats.validation import roc
from surveillance.stats.validation.accuracy import Accuracy, AtPrevalence, accuracy_of, at_prevalence
from surveillance.stats.validation.cases import Cases
from surveillance.stats.validation.decisions import DecisionCurve, decision_curve
from surveillance.stats.validation.estimates import Floats, holm


@dataclass(frozen=True)
class Cutoff:
    """On the score's own scale. `source` says whether it was stated, or on which cases it was the best."""

    value: float
    source: Literal["stated", "validation", "test"]


@dataclass(frozen=True)
class ScoreResult:
    """What needs both classes is None without them."""

    name: str
    cases: int
    cutoff: Cutoff
    at_cutoff: Accuracy
    auc: float | None = None
    auc_ci: tuple[float, float] | None = None
    best_cutoff: float | None = None
    at_prevalence: AtPrevalence | None = None
    roc: list[tuple[float, float]] | None = None
    decision_curve: DecisionCurve | None = None


@dataclass(frozen=True)
class ScorePair:
    first: str
    second: str
    cases: int
    difference: roc.Difference | None
    holm_p: float | None


def direction(cases: Cases, name: str) -> int:
    return -1 if name in cases.design.lower_is_positive else 1


def rising(cases: Cases, name: str) -> Floats:
    """The score, turned so that higher means positive."""
    return direction(cases, name) * cases[f"score {name}"]


def choose_cutoff(name: str, tested: Cases, tuning: Cases) -> Cutoff:
    """Away from the test set wherever the table allows, since a cut-off flatters the cases that chose it."""
    if (stated := tested.design.cutoff_of(name)) is not None:
        return Cutoff(stated, "stated")
    tuning = tuning.having("truth", f"score {name}")
    if roc.has_both_classes(tuning.truth):
        return Cutoff(_best_cutoff(tuning, name), "validation")
    return Cutoff(_best_cutoff(tested.having("truth", f"score {name}"), name), "test")


def judge_scores(cases: Cases, cutoffs: Mapping[str, Cutoff]) -> list[ScoreResult]:
    """Each on the cases that it has a value for."""
    return [_judge(cases.having("truth", f"score {name}"), name, cutoff) for name, cutoff in cutoffs.items()]


def compare_scores(cases: Cases) -> list[ScorePair]:
    """Each pair on the cases that have both."""
    found = []
    for first, second in combinations(cases.design.scores, 2):
        both, difference = cases.having("truth", f"score {first}", f"score {second}"), None
        if roc.has_both_classes(both.truth):
            difference = roc.delong(both.truth, rising(both, first), rising(both, second), both.patients)
        found.append((first, second, len(both), difference))
    adjusted = holm([difference.p_value if difference else None for *_, difference in found])
    return [ScorePair(*pair, p) for pair, p in zip(found, adjusted, strict=True)]


def _best_cutoff(cases: Cases, name: str) -> float:
    return direction(cases, name) * roc.best_cutoff(cases.truth, rising(cases, name))


def _judge(cases: Cases, name: str, cutoff: Cutoff) -> ScoreResult:
    truth, score, prevalence = cases.truth, rising(cases, name), cases.design.prevalence
    called = score >= direction(cases, name) * cutoff.value
    accuracy = accuracy_of(truth, called, cases.patients)
    if not (roc.has_both_classes(truth) and accuracy.sensitivity and accuracy.specificity):
        return ScoreResult(name, len(cases), cutoff, accuracy)
    area = roc.auc(truth, score, cases.patients)
    is_risk = direction(cases, name) > 0 and score.min() >= 0 and score.max() <= 1 and bool((score % 1).any())
    return ScoreResult(
        name,
        len(cases),
        cutoff,
        accuracy,
        auc=area.value,
        auc_ci=(area.low, area.high),
        best_cutoff=_best_cutoff(cases, name),
        at_prevalence=at_prevalence(accuracy.sensitivity, accuracy.specificity, prevalence) if prevalence else None,
        roc=roc.curve(truth, score),
        decision_curve=decision_curve(truth, called, score if is_risk else None, prevalence),
    )
