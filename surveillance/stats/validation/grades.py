"""A score against a clinical grade: one-way ANOVA, and Dunnett's test of each grade against a reference."""

import warnings
from dataclasses import dataclass

import numpy as np
import scipy

from surveillance.stats.validation.cases import Cases
from surveillance.stats.validation.estimates import ALPHA, Estimate, Floats, patient_codes


@dataclass(frozen=True)
class Grade:
    name: str
    cases: int
    patients: int
    mean: float
    sd: float | None
    quartiles: list[float]
    """Five numbers, from the least to the most."""


@dataclass(frozen=True)
class Anova:
    f: float
    between_df: int
    within_df: int
    p_value: float


@dataclass(frozen=True)
class Contrast(Estimate):
    """A grade's mean less the reference's. The interval and p allow for there being several."""

    grade: str
    p_value: float


@dataclass(frozen=True)
class ByGrade:
    """There are no tests under two grades, or where the score never varies within a grade."""

    score: str
    grades: list[Grade]
    reference: str
    anova: Anova | None
    dunnett: list[Contrast]


def score_by_grade(cases: Cases, name: str) -> ByGrade:
    """A patient's cases at one grade are averaged, so that a patient counts once in it."""
    cases, grades, samples = cases.having("grade", f"score {name}"), [], {}
    for place, label in enumerate(cases.labels["grade"]):
        if graded := cases.where(cases["grade"] == place):
            codes = patient_codes(graded.patients, len(graded))
            samples[label] = means = np.bincount(codes, graded[f"score {name}"]) / np.bincount(codes)
            sd = float(means.std(ddof=1)) if len(means) > 1 else None
            quartiles = np.quantile(means, np.linspace(0, 1, 5)).tolist()
            grades.append(Grade(label, len(graded), len(means), float(means.mean()), sd, quartiles))
    reference = cases.design.reference_grade or next(iter(samples), "")
    if len(samples) < 2 or not any(grade.sd and grade.sd > 1e-12 * abs(grade.mean) for grade in grades):
        return ByGrade(name, grades, reference, None, [])
    test = scipy.stats.f_oneway(*samples.values())
    within = sum(grade.patients for grade in grades) - len(grades)
    anova = Anova(float(test.statistic), len(grades) - 1, within, float(test.pvalue))
    return ByGrade(name, grades, reference, anova, _dunnett(samples, reference) if reference in samples else [])


def _dunnett(samples: dict[str, Floats], reference: str) -> list[Contrast]:
    others = {name: sample for name, sample in samples.items() if name != reference}
    # SciPy integrates by quasi-Monte Carlo, so p is good to about three decimals, and repeats only with a seed.
    with warnings.catch_warnings(action="ignore"):  # Of a grade whose scores are all alike, which does no harm.
        test = scipy.stats.dunnett(*others.values(), control=samples[reference], rng=0)
    lows, highs = test.confidence_interval(1 - ALPHA)
    return [
        Contrast(float(sample.mean() - samples[reference].mean()), float(low), float(high), name, float(p_value))
        for (name, sample), low, high, p_value in zip(others.items(), lows, highs, test.pvalue, strict=True)
    ]
