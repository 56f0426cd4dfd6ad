"""Numbers with either decimal mark, and with or without marks between thousands."""

import math
import re
from collections.abc import Iterable

from surveillance.tables.errors import CellError

MAX_COUNT = 10**12
_PLAIN_DECIMAL = re.compile(r"-?(?:0\.\d+|\d+\.(?:\d\d?|\d{4,}))")
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?(?:\d*|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def _readings(text: str) -> dict[str, float]:
    """What the text means under each decimal mark that it fits."""
    if _PLAIN_DECIMAL.fullmatch(text):
        return {".": float(text)}
    text = text.replace("−", "-").removesuffix("%").strip()
    return {
        mark: float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text) and re.match(r"[+-]?[.,]?\d", text)
    }


def evident_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks of those numbers that can be read in one way only."""
    return {mark for text in texts if not text.isdigit() and len(found := _readings(text)) == 1 for mark in found}


def read_number(text: str, marks: set[str], usual_mark: str, *, whole: bool = False) -> float:
    """`marks` are the decimal marks evident around this cell; `usual_mark` goes with the file's separator."""
    if len(text) < 30 and (text.isdecimal() or _PLAIN_DECIMAL.fullmatch(text)):
        return float(text)
    found = _readings(text)
    if not found or not all(map(math.isfinite, found.values())):
        raise CellError("is not a number")
    if len(values := set(found.values())) == 1:
        return values.pop()
    if len(marks) == 1:
        return found[next(iter(marks))]
    if not marks and (whole or usual_mark in text):
        return found[usual_mark]
    small, large = sorted(values)
    raise CellError(f"could be {small:g} or {large:g}: write it with no mark between thousands, or with four decimals")


def as_count(value: float) -> int:
    if value < 0:
        raise CellError("is negative")
    if value != int(value):
        raise CellError("is not a whole number: write it with no decimals and no mark between thousands")
    if value > MAX_COUNT:
        raise CellError(f"is larger than the limit of {MAX_COUNT:,}")
    return int(value)
