"""The causes of false positives: the paper's Table 4, and which causes changed between two groups of procedures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from surveillance.stats.comparison import DEFAULT_METHOD
from surveillance.stats.secondary import holm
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
    """Needs one procedure at least."""
    counts, minutes = _counts(procedures), sum(one.minutes for one in procedures)
    totals, rates, rows = counts.sum(axis=1), _Rates.of(procedures).rates.tolist(), []
    for (code, cause), column, rate in zip(CAUSES.items(), counts.T, rates, strict=True):
        share = clustered_wilson(column[totals > 0], totals=totals[totals > 0])
        percent, ends = (100 * share.value, (100 * share.low, 100 * share.high)) if share else (None, None)
        rows.append(CauseRow(code, *cause, int(column.sum()), percent, ends, rate))
    rows.sort(key=lambda row: -row.events)
    events, no_box = int(totals.sum()), sum(one.results.get(NO_BOX, 0) for one in procedures)
    leading = _listed([f"{row.label} ({row.percent:.1f}%)" for row in rows[:3] if row.events])
    summary = f"Of {events:,} reviewed false positives of {name}, the commonest causes: {leading}."
    if not events:
        summary = f"No reviewed event of {name} is a false positive with a cause."
    rate = sum(rates)
    return CauseTable(
        name, span, tuple(rows), events, len(procedures), minutes, rate, no_box, lesions, agreement, summary
    )


def compare_causes(first: Sequence[ReviewedProcedure], second: Sequence[ReviewedProcedure]) -> tuple[CauseChange, ...]:
    """Largest change first. It tests rates and not shares: when one cause rises, all the others' shares fall."""
    enough = min(len(first), len(second)) >= DEFAULT_METHOD.min_procedures
    before, after = _Rates.of(first), _Rates.of(second)
    p_values = _p_values(before, after) if enough else {}
    adjusted = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    rows = []
    for (code, cause), earlier, later in zip(CAUSES.items(), before.rates.tolist(), after.rates.tolist(), strict=True):
        change = ("rose" if later > earlier else "fell") if adjusted.get(code, 1) < DEFAULT_METHOD.alpha else ""
        rows.append(CauseChange(code, cause.label, earlier, later, p_values.get(code), adjusted.get(code), change))
    return tuple(sorted(rows, key=lambda row: -abs(row.second_per_minute - row.first_per_minute)))


def find_changes(
    tables: tuple[CauseTable, CauseTable], first: Sequence[ReviewedProcedure], second: Sequence[ReviewedProcedure]
) -> CauseChanges:
    rows, enough = compare_causes(first, second), min(len(first), len(second)) >= DEFAULT_METHOD.min_procedures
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
    return CauseChanges(tables, rows, changed, summary)


def _counts(procedures: Sequence[ReviewedProcedure]) -> NDArray[np.int_]:
    return np.array([[one.results.get(code, 0) for code in CAUSES] for one in procedures], int)


@dataclass(frozen=True)
class _Rates:
    """Of each cause in one group of procedures."""

    rates: NDArray[np.float64]
    """Events a minute."""
    variances: NDArray[np.float64]
    """Of those rates, from how the procedures differ."""
    exposure: float
    """The minutes that the reviewed events amount to: counting alone gives a rate the variance rate ÷ exposure."""
    procedures: float
    """How many of equal length they amount to."""

    @classmethod
    def of(cls, procedures: Sequence[ReviewedProcedure]) -> Self:
        minutes, chances = np.array([(one.minutes, one.chance) for one in procedures]).T
        estimated, total, n = _counts(procedures) / chances[:, None], minutes.sum(), len(procedures)
        rates = estimated.sum(axis=0) / total
        variances = n / max(1, n - 1) * np.sum((estimated - np.outer(minutes, rates)) ** 2, axis=0) / total**2
        return cls(rates, variances, total**2 / np.sum(minutes / chances), total**2 / np.sum(minutes**2))


def _p_values(first: _Rates, second: _Rates) -> dict[str, float]:
    """The exact conditional test of two Poisson rates, with each side's counts divided by its design effect.

    That is the larger of the side's own and of what both sides' spread implies: a few procedures, or a cause that is
    hardly seen, cannot show how widely procedures differ.
    """
    seen, sides = first.rates + second.rates > 0, (first, second)
    rates = [side.rates[seen] for side in sides]
    excess = sum((side.variances - side.rates / side.exposure)[seen] * side.procedures**2 for side in sides)
    spread = np.maximum(0, excess) / sum(side.rates[seen] ** 2 * side.procedures for side in sides)
    common = np.average(rates, axis=0, weights=[side.procedures for side in sides])
    exposures = []
    for side, rate in zip(sides, rates, strict=True):
        own = np.divide(side.variances[seen] * side.exposure, rate, out=np.ones_like(rate), where=rate > 0)
        exposures.append(side.exposure / np.maximum(own, 1 + spread * common * side.exposure / side.procedures))
    (before, after), share = np.multiply(rates, exposures), exposures[1] / (exposures[0] + exposures[1])
    rise = np.where(after > 0, scipy.special.betainc(after, before + 1, share), 1)
    fall = np.where(before > 0, scipy.special.betainc(before, after + 1, 1 - share), 1)
    return dict(zip(compress(CAUSES, seen), np.minimum(1, 2 * np.minimum(rise, fall)).tolist(), strict=True))


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
