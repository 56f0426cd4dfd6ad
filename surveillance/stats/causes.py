"""The causes of false positives: the paper's Table 4, and which causes changed between two groups of procedures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from surveillance.stats.comparison import DEFAULT_METHOD
from surveillance.stats.validation.agreement import cohen_kappa, fleiss_kappa
from surveillance.stats.validation.proportions import clustered_wilson
from surveillance.stats.wording import figure

LESION, NO_BOX = "lesion", "no_box"
WALL, CONTENTS = "bowel wall", "bowel contents"


class Cause(NamedTuple):
    label: str
    family: str


# Table 4 of the ARBS-YOLOv8 paper, in its order.
CAUSES = {
    "folds": Cause("folds", WALL),
    "normal_mucosa": Cause("normal mucosa", WALL),
    "blood_vessel": Cause("blood vessel", WALL),
    "stool": Cause("stool", CONTENTS),
    "light_reflections": Cause("light reflections", CONTENTS),
    "ileocecal_valve": Cause("ileocecal valve", WALL),
    "suction": Cause("suction", WALL),
    "erosions": Cause("erosions", WALL),
    "mucus": Cause("mucus", CONTENTS),
    "hemorrhoids": Cause("hemorrhoids", WALL),
    "water": Cause("water", CONTENTS),
    "bubbles": Cause("bubbles", CONTENTS),
    "ulcer": Cause("ulcer", WALL),
    "bleeding": Cause("bleeding", WALL),
    "scar": Cause("scar", WALL),
    "diverticula": Cause("diverticula", WALL),
    "appendiceal_orifice": Cause("appendiceal orifice", WALL),
    "postoperative_anastomosis": Cause("postoperative anastomosis", WALL),
}


@dataclass(frozen=True)
class ReviewedProcedure:
    """One that was drawn, whether or not any of its events then was."""

    minutes: float
    chance: float
    """That each of its events had of being reviewed."""
    results: Mapping[str, int]


@dataclass(frozen=True)
class Agreement:
    """Between the reviewers' own answers, before consensus. Kappa is None where every answer is the same one."""

    reviewers: int
    items: int
    unanimous: int
    kappa: float | None
    kappa_ci: tuple[float, float] | None
    summary: str


@dataclass(frozen=True)
class CauseRow:
    cause: str
    label: str
    family: str
    events: int
    percent: float | None
    percent_ci: tuple[float, float] | None
    per_minute: float


@dataclass(frozen=True)
class CauseTable:
    """`events` are those with a cause. Rates a minute allow for the events that were not drawn."""

    name: str
    span: str
    rows: tuple[CauseRow, ...]
    events: int
    procedures: int
    minutes: float
    events_per_minute: float
    no_box: int
    lesions: int
    agreement: Agreement | None
    summary: str


@dataclass(frozen=True)
class CauseChange:
    cause: str
    label: str
    first_per_minute: float
    second_per_minute: float
    p_value: float | None
    p_holm: float | None
    change: str
    """ "rose", "fell" or ""."""


@dataclass(frozen=True)
class CauseChanges:
    tables: tuple[CauseTable, CauseTable]
    rows: tuple[CauseChange, ...]
    changed: tuple[CauseChange, ...]
    summary: str


def agreement_of(answers: Sequence[Sequence[str]], procedures: Sequence[int]) -> Agreement | None:
    """From each item's answers. Kappa needs panels of one size, so it takes the size that answered most items."""
    sizes = Counter(len(given) for given in answers if len(given) > 1)
    if not sizes:
        return None
    size, items = max(sizes.items(), key=lambda pair: pair[::-1])
    panel, patients = zip(
        *(pair for pair in zip(answers, procedures, strict=True) if len(pair[0]) == size), strict=True
    )
    raters, unanimous = list(zip(*panel, strict=True)), sum(len(set(given)) == 1 for given in panel)
    kappa = (
        cohen_kappa(raters[0], raters[1], patients=patients) if size == 2 else fleiss_kappa(raters, patients=patients)
    )
    agreed = f"The {size} reviewers gave the same answer to {unanimous:,} of {items:,} items"
    if kappa is None:
        return Agreement(size, items, unanimous, None, None, f"{agreed}; kappa is not defined.")
    value = f"{kappa.value:.2f} (95% interval {kappa.low:.2f} to {kappa.high:.2f}), {kappa.strength}"
    name = "Cohen's" if size == 2 else "Fleiss's"
    return Agreement(size, items, unanimous, kappa.value, (kappa.low, kappa.high), f"{agreed}; {name} kappa {value}.")


def tabulate(
    name: str, span: str, procedures: Sequence[ReviewedProcedure], *, lesions: int, agreement: Agreement | None
) -> CauseTable:
    counts, minutes = _counts(procedures), sum(one.minutes for one in procedures)
    totals, weights = counts.sum(axis=1), np.array([1 / one.chance for one in procedures])
    rows = []
    for (code, cause), column in zip(CAUSES.items(), counts.T, strict=True):
        share = clustered_wilson(column[totals > 0], totals=totals[totals > 0])
        percent, ends = (100 * share.value, (100 * share.low, 100 * share.high)) if share else (None, None)
        rate = float(weights @ column) / minutes if minutes else 0.0
        rows.append(CauseRow(code, *cause, int(column.sum()), percent, ends, rate))
    rows.sort(key=lambda row: -row.events)
    events, no_box = int(totals.sum()), sum(one.results.get(NO_BOX, 0) for one in procedures)
    leading = _listed([f"{row.label} ({row.percent:.1f}%)" for row in rows[:3] if row.events])
    summary = f"Of {events:,} reviewed false positives of {name}, the commonest causes: {leading}."
    if not events:
        summary = f"No reviewed event of {name} is a false positive with a cause."
    rate = sum(row.per_minute for row in rows)
    return CauseTable(
        name, span, tuple(rows), events, len(procedures), minutes, rate, no_box, lesions, agreement, summary
    )


def find_changes(
    tables: tuple[CauseTable, CauseTable], first: Sequence[ReviewedProcedure], second: Sequence[ReviewedProcedure]
) -> CauseChanges:
    """Tests rates and not shares: when one cause rises, the shares of all the others fall."""
    enough = min(len(first), len(second)) >= DEFAULT_METHOD.min_procedures
    before, after = ({row.cause: row.per_minute for row in table.rows} for table in tables)
    tested = [code for code in CAUSES if enough and before[code] + after[code]]
    p_values = {code: _rate_test(first, second, code) for code in tested}
    holm = dict(zip(tested, _holm(list(p_values.values())), strict=True))
    rows = []
    for code in sorted(CAUSES, key=lambda code: -abs(after[code] - before[code])):
        moved = "rose" if after[code] > before[code] else "fell"
        change = moved if holm.get(code, 1) < DEFAULT_METHOD.alpha else ""
        rates = before[code], after[code]
        rows.append(CauseChange(code, CAUSES[code].label, *rates, p_values.get(code), holm.get(code), change))
    changed = tuple(row for row in rows if row.change)
    between = f"From {tables[0].name} to {tables[1].name}"
    if not enough:
        summary = f"Which causes changed cannot be tested with under {DEFAULT_METHOD.min_procedures} procedures a side."
    elif changed:
        moves = [
            f"{r.label} {r.change} from {figure(r.first_per_minute)} to {figure(r.second_per_minute)}" for r in changed
        ]
        summary = f"{between}, in events a minute, {_listed(moves)}."
    else:
        summary = f"{between}, no single cause changed by more than chance could explain in a sample of this size."
    return CauseChanges(tables, tuple(rows), changed, summary)


def _counts(procedures: Sequence[ReviewedProcedure]) -> np.typing.NDArray[np.int_]:
    return np.array([[one.results.get(code, 0) for code in CAUSES] for one in procedures], int).reshape(-1, len(CAUSES))


def _rate_test(first: Sequence[ReviewedProcedure], second: Sequence[ReviewedProcedure], cause: str) -> float:
    """The exact conditional test of two Poisson rates, on counts divided by their design effect between procedures."""
    sides = [_rate(side, cause) for side in (first, second)]
    # A side that saw little or none of a cause cannot show how it clusters.
    effect = max(effect for _, _, effect in sides)
    (before, exposure), (after, later) = ((rate * minutes / effect, minutes) for rate, minutes, _ in sides)
    share = later / (exposure + later)
    rise = scipy.special.betainc(after, before + 1, share) if after else 1
    fall = scipy.special.betainc(before, after + 1, 1 - share) if before else 1
    return min(1.0, 2 * float(min(rise, fall)))


def _rate(procedures: Sequence[ReviewedProcedure], cause: str) -> tuple[float, float, float]:
    """Events a minute; the minutes that the reviewed events amount to; and the variance between procedures, as a
    multiple of what independent events would give."""
    minutes, chances = np.array([(one.minutes, one.chance) for one in procedures]).T
    estimated = np.array([one.results.get(cause, 0) for one in procedures]) / chances
    rate, n = estimated.sum() / minutes.sum(), len(procedures)
    exposure = minutes.sum() ** 2 / np.sum(minutes / chances)
    variance = n / (n - 1) * np.sum((estimated - rate * minutes) ** 2) / minutes.sum() ** 2
    return float(rate), float(exposure), max(1.0, float(variance * exposure / rate)) if rate else 1.0


def _holm(p_values: list[float]) -> list[float]:
    from statsmodels.stats.multitest import multipletests

    return multipletests(p_values, method="holm")[1].tolist() if p_values else []


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
