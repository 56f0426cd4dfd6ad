"""A column whose cells are words or codes, read so that two spellings of one answer are one answer."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from surveillance.stats.validation.estimates import Floats
from surveillance.tables.cells import Kind, Spelling, plain, read_cell
from surveillance.tables.errors import CellError, Problem, TableError
from surveillance.tables.sheets import Raw

MOST_LISTED = 8
_NUMBER = re.compile(r"[+-]?\d{1,9}([.,]\d+)?")
_ANY_SPELLING = Spelling(set(), ".", set())


def key_of(cell: Raw) -> str:
    """The same whatever the case, the spacing, or the way that a number is written."""
    text = plain(cell).casefold()
    return f"{float(text.replace(',', '.')):.15g}" if _NUMBER.fullmatch(text) else text


def yes_or_no(key: str) -> bool | None:
    try:
        answer = read_cell(key, Kind.YES_NO, _ANY_SPELLING)
    except CellError:
        return None
    return None if answer is None else bool(answer)


def is_missing(key: str) -> bool:
    try:
        return read_cell(key, Kind.YES_NO, _ANY_SPELLING) is None
    except CellError:
        return False


def listed(words: Iterable[str]) -> str:
    words = list(words)
    return ", ".join(repr(word[:40]) for word in words[:MOST_LISTED]) + ", ..." * (len(words) > MOST_LISTED)


@dataclass(frozen=True)
class Answers:
    column: str
    rows: Sequence[int]
    keys: Sequence[str | None]
    """None where the cell is empty, or says that it is not known."""
    spelt: Mapping[str, str]
    """Each key as it was first written."""

    @classmethod
    def of(cls, column: str, rows: Sequence[int], cells: Sequence[Raw]) -> Self:
        found = {cell: key_of(cell) for cell in dict.fromkeys(cells)}
        signs = "+" in found.values()  # Beside a plus, a dash is a minus and no gap.
        keys = {cell: key for cell, key in found.items() if not is_missing(key) or (signs and key in ("-", "–"))}
        spelt: dict[str, str] = {}
        for cell, key in keys.items():
            spelt.setdefault(key, plain(cell))
        return cls(column, rows, [keys.get(cell) for cell in cells], spelt)

    @property
    def is_yes_or_no(self) -> bool:
        return all(yes_or_no(key) is not None for key in self.spelt)

    def counted(self, keys: Iterable[str]) -> str:
        counts = Counter(self.keys)
        return ", ".join(f"{self.spelt[key][:40]!r} ({counts[key]:,})" for key in keys)

    def at_most(self, most: int) -> Self:
        if len(self.spelt) > most:
            cause = f"has {len(self.spelt):,} different values, and the limit is {most}: is it the right column?"
            raise TableError(Problem(None, self.column, cause))
        return self

    def coded(self, codes: Mapping[str, float], otherwise: str = "") -> Floats:
        """NaN where missing. `otherwise` completes the refusal of an answer that has no code."""
        if unknown := [key for key in self.spelt if key not in codes][:MOST_LISTED]:
            problems = (
                Problem(self.rows[self.keys.index(key)], self.column, f"{self.spelt[key][:40]!r} {otherwise}")
                for key in unknown
            )
            raise TableError(*problems)
        return np.array([np.nan if key is None else codes[key] for key in self.keys], dtype=float)

    def find(self, value: str) -> str:
        """The column's own spelling of a value that the user named."""
        if key_of(value) not in self.spelt:
            raise TableError(Problem(None, self.column, f"has no {value!r}, only {listed(self.spelt.values())}"))
        return self.spelt[key_of(value)]


def places_on(scale: Sequence[str], keys: Iterable[str]) -> dict[str, float] | None:
    """Where these answers lie: along the scale if any is on it, or by value if all are numbers. None: in no order."""
    keys, steps = list(keys), {key_of(word): float(place) for place, word in enumerate(scale, 1)}
    numbers = {key: float(key) for key in keys if _NUMBER.fullmatch(key)}
    if len(numbers) == len(keys) and not steps.keys() >= set(keys):
        return numbers
    return steps if steps.keys() & keys else None
