"""The ratio of two groups' rates, after allowing for who, where and on what images."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import scipy

from surveillance.stats import negative_binomial
from surveillance.stats.cusum import columns
from surveillance.stats.groups import Group, Tally

if TYPE_CHECKING:  # Django's start-up reaches this module, and should not pay for loading it.
    from scipy.sparse import csr_array

QUALITY = "image quality"
_LEAST_FREEDOM = 4
_WIDEST_LOG_INTERVAL = 30


@dataclass(frozen=True)
class Adjusted:
    ratio: float
    ratio_ci: tuple[float, float]
    p_value: float
    dispersion: float
    adjusted_for: tuple[str, ...]
    not_adjusted_for: tuple[str, ...]
    """Known and varying, but the same thing as the group, or too many levels for so few procedures."""


@dataclass(frozen=True)
class QualityAllowance:
    """On the procedures that have quality scores."""

    procedures: tuple[int, int]
    before: Adjusted
    after: Adjusted
    remaining_percent: float | None
    """Of the change, on the log scale. None where there was no clear change to share out."""


def adjust(first: Group, second: Group, alpha: float = 0.05) -> Adjusted | None:
    """For site, endoscopist and bowel preparation. None where a side has under two procedures or no flagged frame."""
    tallies = first.tallies + second.tallies
    terms = {
        "site": _levels([t.site for t in tallies]),
        "endoscopist": _levels([t.endoscopist for t in tallies]),
        "bowel preparation": _grades([t.bowel_prep for t in tallies]),
    }
    return _regress(first.tallies, second.tallies, terms, alpha)


def allow_for_quality(first: Group, second: Group, alpha: float = 0.05) -> QualityAllowance | None:
    """None where quality is unknown, or too few procedures have it to tell its effect from the group's."""
    one, other = ([t for t in group.tallies if t.quality] for group in (first, second))
    before = _regress(one, other, {}, alpha)
    after = before and _regress(one, other, {QUALITY: _slopes([t.quality for t in one + other])}, alpha)
    if before is None or after is None or after.not_adjusted_for:
        return None
    remaining = 100 * math.log(after.ratio) / math.log(before.ratio) if before.p_value < alpha else None
    return QualityAllowance((len(one), len(other)), before, after, remaining)


def _grades(grades: Sequence[int | str | None]) -> csr_array | None:
    if any(isinstance(grade, str) for grade in grades):
        return _levels([None if grade is None else str(grade) for grade in grades])
    return _slopes([None if grade is None else (float(grade),) for grade in grades])


def _levels(names: Sequence[str | None]) -> csr_array | None:
    """A column a level. Unknown is a level of its own."""
    levels, rows = np.unique([name or "" for name in names], return_inverse=True)
    return scipy.sparse.csr_array((np.ones(len(rows)), (np.arange(len(rows)), rows))) if len(levels) > 1 else None


def _slopes(scores: Sequence[Sequence[float] | None]) -> csr_array | None:
    """A centred column a score, and one that marks where they are unknown."""
    known = np.array([row is not None for row in scores], bool)
    values = np.array([row for row in scores if row is not None], float)
    if not len(values) or not np.ptp(values, axis=0).any():
        return None
    centred = np.zeros((len(scores), values.shape[1]))
    centred[known] = values - values.mean(0)
    return scipy.sparse.csr_array(np.column_stack([centred, ~known]))


def _regress(
    first: Sequence[Tally], second: Sequence[Tally], terms: Mapping[str, csr_array | None], alpha: float
) -> Adjusted | None:
    if any(len(side) < 2 or not any(t.flagged_frames for t in side) for side in (first, second)):
        return None
    flagged, frames = columns([*first, *second])
    design = scipy.sparse.csr_array(np.column_stack([np.arange(len(frames)) >= len(first), np.ones(len(frames))]))
    rank, used, unused = 2, list[str](), list[str]()
    for name, term in terms.items():
        if term is None:
            continue
        wider = scipy.sparse.hstack([design, term], format="csr")
        products = (wider.T @ wider).toarray()
        wider_rank, without_group = (np.linalg.matrix_rank(p, hermitian=True) for p in (products, products[1:, 1:]))
        if wider_rank > without_group and len(frames) - wider_rank >= max(_LEAST_FREEDOM, len(frames) / 3):
            design, rank = wider, int(wider_rank)
            used.append(name)
        else:
            unused.append(name)
    fit, freedom = negative_binomial.fit(flagged, design, np.log(frames)), len(frames) - rank
    # The plain Wald test rejects twice too often in small samples. Pearson's scale and Student's t mend that.
    scale = max(fit.pearson / freedom, 1 if fit.dispersion < 1e-4 else 0)
    error = math.sqrt(scale * np.linalg.inv(fit.information)[0, 0])
    effect, reach = float(fit.coefficients[0]), error * float(scipy.special.stdtrit(freedom, 1 - alpha / 2))
    if abs(effect) + reach > _WIDEST_LOG_INTERVAL:
        return None
    p_value = 2 * float(scipy.special.stdtr(freedom, -abs(effect) / error))
    interval = math.exp(effect - reach), math.exp(effect + reach)
    return Adjusted(math.exp(effect), interval, p_value, fit.dispersion, tuple(used), tuple(unused))
