"""Reader studies: a device and groups of people call the same cases. The findings are about these readers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from surveillance.stats.validation.accuracy import Accuracy, AtPrevalence, accuracy_of, at_prevalence
from surveillance.stats.validation.agreement import Kappa, cohen_kappa, fleiss_kappa
from surveillance.stats.validation.cases import Cases
from surveillance.stats.validation.estimates import Codes, Floats, Spread, holm


@dataclass(frozen=True)
class Reader:
    name: str
    calls: Accuracy
    kappa_with_device: Kappa | None


@dataclass(frozen=True)
class Group:
    name: str
    calls: Accuracy
    """Of all its readers together. A case read three times is still one case."""
    at_prevalence: AtPrevalence | None
    kappa: Kappa | None
    readers: list[Reader]


@dataclass(frozen=True)
class GroupPair:
    first: str
    second: str
    measure: str
    cases: int
    difference: float
    """The first group's share of right calls less the second's."""
    p_value: float
    holm_p: float | None


@dataclass(frozen=True)
class ReaderStudy:
    groups: list[Group]
    comparisons: list[GroupPair]


def mcnemar(differences: Floats, patients: Codes) -> float:
    """Two-sided p, from each case's share of right calls on one side less that on the other.

    Exact where each discordant patient weighs the same, as with one reader a side and one case a patient. Otherwise
    the statistic is (Σd)² ÷ Σd² over patients, which is McNemar's own when each d is 1, 0 or -1.
    """
    from statsmodels.stats import contingency_tables

    sums = np.bincount(patients, differences).round(9)
    if len(np.unique(np.abs(sums[sums != 0]))) <= 1:
        return float(contingency_tables.mcnemar([[0, np.sum(sums > 0)], [np.sum(sums < 0), 0]]).pvalue)
    p_value = Spread(float(np.linalg.norm(sums))).p_value(float(sums.sum()))
    assert p_value is not None
    return p_value


def study_readers(cases: Cases) -> ReaderStudy:
    cases, groups = cases.having("truth"), cases.design.groups
    right = {name: _share_right(cases, columns) for name, columns in groups.items()}
    found = []
    for first, second in combinations(groups, 2):
        differences = right[first] - right[second]
        for measure, among in (("accuracy", True), ("sensitivity", cases.truth), ("specificity", ~cases.truth)):
            if (both := among & ~np.isnan(differences)).any():
                p_value = mcnemar(differences[both], cases.patients[both])
                found.append((first, second, measure, int(both.sum()), float(differences[both].mean()), p_value))
    adjusted = holm([p_value for *_, p_value in found])
    return ReaderStudy(
        [_group(cases, name, columns) for name, columns in groups.items()],
        [GroupPair(*pair, p) for pair, p in zip(found, adjusted, strict=True)],
    )


def _calls(cases: Cases, columns: Sequence[str]) -> Floats:
    return np.array([cases[f"reader {column}"] for column in columns])


def _share_right(cases: Cases, columns: Sequence[str]) -> Floats:
    """NaN for a case that none of them read."""
    calls = _calls(cases, columns)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.sum(calls == cases["truth"], axis=0) / np.sum(~np.isnan(calls), axis=0))


def _accuracy(cases: Cases, columns: Sequence[str]) -> Accuracy:
    calls = _calls(cases, columns)
    reader, case = np.nonzero(~np.isnan(calls))
    return accuracy_of(cases.truth[case], calls[reader, case] == 1, cases.patients[case])


def _kappa(cases: Cases, columns: Sequence[str]) -> Kappa | None:
    if len(set(columns)) < 2:
        return None
    read = cases.having(*(f"reader {column}" for column in columns))
    calls = _calls(read, columns).tolist()
    if len(calls) == 2:
        return cohen_kappa(calls[0], calls[1], patients=read.patients)
    return fleiss_kappa(calls, patients=read.patients)


def _group(cases: Cases, name: str, columns: Sequence[str]) -> Group:
    device, prevalence, calls = cases.design.device, cases.design.prevalence, _accuracy(cases, columns)
    readers = [Reader(c, _accuracy(cases, [c]), _kappa(cases, [c, device]) if device else None) for c in columns]
    predictive = None
    if prevalence and calls.sensitivity and calls.specificity:
        predictive = at_prevalence(calls.sensitivity, calls.specificity, prevalence)
    return Group(name, calls, predictive, _kappa(cases, columns), readers)
