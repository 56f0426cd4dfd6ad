"""From a study's cases to all of its figures."""

import json
import re
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from surveillance.stats.validation import roc
from surveillance.stats.validation.cases import Cases
from surveillance.stats.validation.data_check import check_data
from surveillance.stats.validation.folds import cross_validate
from surveillance.stats.validation.grades import score_by_grade
from surveillance.stats.validation.raters import study_raters
from surveillance.stats.validation.readers import ReaderStudy, study_readers
from surveillance.stats.validation.scores import (
    Cutoff,
    ScorePair,
    ScoreResult,
    choose_cutoff,
    compare_scores,
    judge_scores,
)
from surveillance.tables.errors import refusal

Results = dict[str, Any]

# Not \b, to which internal_test is one word.
_WORD_START = "(?<![a-z])"
_TEST = re.compile(f"{_WORD_START}test|hold.?out|held.?out|external", re.IGNORECASE)
_TUNING = re.compile(f"{_WORD_START}(val|dev|tun)", re.IGNORECASE)
_TRAINING = re.compile(f"{_WORD_START}train", re.IGNORECASE)


@dataclass(frozen=True)
class Evaluation:
    cases: int
    patients: int
    positives: int
    negatives: int
    scores: list[ScoreResult]
    score_pairs: list[ScorePair]
    readers: ReaderStudy | None


def names_a_set(name: str) -> bool:
    """Whether it says that it is for training or testing."""
    return bool(_TEST.search(name) or _TRAINING.search(name))


def tested_sets(cases: Cases) -> list[str]:
    """The set that was asked for, or those named as tests, or else all but those named as training."""
    names = cases.labels.get("set", [])
    if cases.design.test_set:
        return [cases.design.test_set]
    return list(filter(_TEST.search, names)) or [name for name in names if not _TRAINING.search(name)] or names


def tested(cases: Cases) -> Cases:
    """The cases that the figures are about."""
    return _in_sets(cases, tested_sets(cases)) if cases.design.split else cases


def run_study(cases: Cases) -> Results:
    """As JSON would give them back. A `TableError` where the cases cannot answer what the design asks."""
    design, test = cases.design, tested(cases)
    results: Results = {"tested_sets": tested_sets(cases), "scores": [], "delong_p": None, "gate": None}
    if design.truth and (design.scores or design.readers):
        _require_cases(test)
        others = [name for name in cases.labels.get("set", ()) if name not in tested_sets(cases)]
        tuning = _in_sets(cases, list(filter(_TUNING.search, others)))
        cutoffs = {name: choose_cutoff(name, test, tuning) for name in design.scores}
        evaluation = _evaluate(test, cutoffs)
        results |= vars(evaluation)
        if len(design.scores) == 2 and (difference := evaluation.score_pairs[0].difference):
            results["delong_p"] = difference.p_value
        if design.gate:
            sides = {"passed": test["gate"] == 1, "stopped": test["gate"] != 1}
            results["gate"] = {side: _evaluate(test.where(chosen), cutoffs) for side, chosen in sides.items()}
        flattered = [name for name in design.scores if design.fold or cutoffs[name].source == "test"]
        validations = (cross_validate(cases if design.fold else test, name) for name in flattered)
        results["cross_validation"] = list(filter(None, validations))
    results["agreement"] = study_raters(test) if design.raters else None
    results["grades"] = [score_by_grade(test, name) for name in design.scores if design.grade]
    results["data_check"] = check_data(cases)
    return dict(json.loads(json.dumps(results, default=asdict, allow_nan=False)))


def _in_sets(cases: Cases, names: list[str]) -> Cases:
    places = [cases.labels["set"].index(name) for name in names]
    return cases.where(np.isin(cases["set"], places) if places else np.zeros(len(cases), bool))


def _require_cases(cases: Cases) -> None:
    where = f" in the set {', '.join(tested_sets(cases))}" if cases.design.split else ""
    for name in cases.design.scores:
        truth = cases.having("truth", f"score {name}").truth
        if not roc.has_both_classes(truth):
            raise refusal(
                f"the score {name} has {truth.sum():,} positive and {(~truth).sum():,} negative cases{where}:"
                f" an ROC curve needs at least {roc.FEWEST_A_CLASS} of each class"
            )
    for name in cases.design.readers:
        if not cases.having("truth", f"reader {name}"):
            raise refusal(f"the reader {name} has called no case whose truth is known{where}")


def _evaluate(cases: Cases, cutoffs: dict[str, Cutoff]) -> Evaluation:
    cases = cases.having("truth")
    return Evaluation(
        len(cases),
        len(np.unique(cases.patients)),
        int(np.sum(cases.truth)),
        int(np.sum(~cases.truth)),
        judge_scores(cases, cutoffs),
        compare_scores(cases),
        study_readers(cases) if cases.design.readers else None,
    )
