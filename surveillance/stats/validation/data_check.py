"""What makes a test look better than the device is: patients or pictures on both sides of a split, and imbalance."""

from dataclasses import dataclass

import numpy as np

from surveillance.stats.validation.cases import Cases
from surveillance.stats.validation.estimates import Codes

MOST_EXAMPLES = 10


@dataclass(frozen=True)
class Balance:
    name: str
    cases: int
    patients: int
    most_of_one_patient: int
    positives: int | None
    negatives: int | None


@dataclass(frozen=True)
class Repeats:
    """How many patients or pictures repeat, in how many cases, and two rows of the table for the first few."""

    count: int
    cases: int
    examples: list[tuple[int, int]]


@dataclass(frozen=True)
class DataCheck:
    """A check is None where the table lacks its columns."""

    balance: list[Balance]
    patients_across_sets: Repeats | None
    patients_across_folds: Repeats | None
    near_duplicates: Repeats | None
    near_duplicates_across_sets: Repeats | None
    near_duplicates_across_folds: Repeats | None


def check_data(cases: Cases) -> DataCheck:
    parts = [_balance("All cases", cases)]
    for role in ("set", "fold"):
        for place, label in enumerate(cases.labels.get(role, ())):
            parts.append(_balance(f"{role.capitalize()} {label}", cases.where(cases[role] == place)))
    return DataCheck(
        parts,
        patients_across_sets=_repeats(cases, "named patient", "set"),
        patients_across_folds=_repeats(cases, "named patient", "fold"),
        near_duplicates=_repeats(cases, "picture", "row"),
        near_duplicates_across_sets=_repeats(cases, "picture", "set"),
        near_duplicates_across_folds=_repeats(cases, "picture", "fold"),
    )


def alike(hashes: list[int]) -> Codes:
    """A number for each picture, shared with those that a chain of near-duplicates joins it to."""
    from scipy.sparse import coo_array, csgraph

    from inference.teaching.likeness import near_pairs

    different, places = np.unique(np.array(hashes, np.uint64), return_inverse=True)
    first, second, _ = np.array(near_pairs(different.tolist()), np.intp).reshape(-1, 3).T
    joined = coo_array((np.ones(len(first)), (first, second)), shape=(len(different),) * 2)
    return np.asarray(csgraph.connected_components(joined, directed=False)[1][places], np.intp)


def _balance(name: str, cases: Cases) -> Balance:
    sizes = np.unique(cases.patients, return_counts=True)[1]
    positives, negatives = (int(np.sum(cases["truth"] == side)) if cases.design.truth else None for side in (1, 0))
    return Balance(name, len(cases), len(sizes), int(sizes.max(initial=0)), positives, negatives)


def _repeats(cases: Cases, thing: str, across: str) -> Repeats | None:
    """The values of the column `thing` that occur with more than one value of `across`."""
    if thing not in cases.columns or across not in cases.columns:
        return None
    cases = cases.having(thing, across)
    _, first, places = np.unique(cases[thing], return_index=True, return_inverse=True)
    strays = np.flatnonzero(cases[across] != cases[across][first][places])
    repeated, first_stray = np.unique(places[strays], return_index=True)
    rows = cases["row"].astype(int)
    examples = sorted(zip(rows[first[repeated]].tolist(), rows[strays[first_stray]].tolist(), strict=True))
    return Repeats(len(repeated), int(np.isin(places, repeated).sum()), examples[:MOST_EXAMPLES])
