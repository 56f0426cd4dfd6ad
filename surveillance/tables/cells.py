"""Turns one cell into the kind of value that its column holds."""

import unicodedata
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import Enum, auto

from surveillance.tables.dates import is_time_alone, read_clock_duration, read_moment, read_time
from surveillance.tables.errors import CellError
from surveillance.tables.numbers import as_count, read_number
from surveillance.tables.sheets import Raw


class Kind(Enum):
    TEXT = auto()
    COUNT = auto()
    NUMBER = auto()
    DURATION = auto()
    YES_NO = auto()
    DATE = auto()
    TIME = auto()
    DATETIME = auto()
    DATE_OR_DATETIME = auto()
    TIME_OR_DATETIME = auto()


NUMERIC = (Kind.COUNT, Kind.NUMBER, Kind.DURATION)
DATED = (Kind.DATE, Kind.DATETIME, Kind.DATE_OR_DATETIME, Kind.TIME_OR_DATETIME)

_NOT_KNOWN = {"na", "n/a", "#n/a", "nan", "null", "unknown", "?", "-", "–", "—"}
_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "ja", "j", "wahr", "oui", "vrai", "si", "sí", "はい"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "nein", "nee", "falsch", "non", "faux", "いいえ"), False),
}


@dataclass(frozen=True)
class Spelling:
    """What the rest of the file says about a cell that could be read in two ways."""

    decimal_marks: set[str]
    usual_decimal_mark: str
    date_orders: set[str]


def as_text(raw: Raw) -> str:
    if not isinstance(raw, str):
        raw = "" if raw is None else str(int(raw) if isinstance(raw, float) and raw.is_integer() else raw)
    return raw.strip() if raw.isascii() else unicodedata.normalize("NFC", raw.strip("\ufeff\u200b").strip())


def plain(raw: Raw) -> str:
    """With full-width digits and unusual spaces made ordinary, and without a spreadsheet's mark of text."""
    text = raw if isinstance(raw, str) and raw.isascii() else unicodedata.normalize("NFKC", as_text(raw))
    return " ".join(text.split()).removeprefix("'")


def read_cell(raw: Raw, kind: Kind, spelling: Spelling) -> object:
    """None for a cell that is empty, or that says that its value is not known."""
    if kind is Kind.TEXT:
        return as_text(raw) or None
    text = plain(raw)
    if not text or text.casefold() in _NOT_KNOWN:
        return None
    if kind in NUMERIC:
        return _quantity(raw, text, kind, spelling)
    if kind is Kind.TIME or (kind is Kind.TIME_OR_DATETIME and is_time_alone(text)):
        return _time_of_day(raw, text)
    if kind in DATED:
        return _moment(raw if isinstance(raw, date) else read_moment(text, spelling.date_orders), kind)
    if text.casefold() not in _ANSWERS:
        raise CellError("is neither yes nor no")
    return _ANSWERS[text.casefold()]


def _quantity(raw: Raw, text: str, kind: Kind, spelling: Spelling) -> float:
    if kind is Kind.DURATION and isinstance(raw, timedelta):
        return raw.total_seconds()
    if kind is Kind.DURATION and ":" in text:
        return read_clock_duration(text)
    if kind is not Kind.NUMBER and text.endswith("%"):
        raise CellError("is a percentage")
    if isinstance(raw, int | float) and not isinstance(raw, bool):
        value = float(raw)
    else:
        value = read_number(text, spelling.decimal_marks, spelling.usual_decimal_mark, whole=kind is Kind.COUNT)
    if kind is Kind.DURATION and value < 0:
        raise CellError("is negative")
    return as_count(value) if kind is Kind.COUNT else value


def _moment(moment: date, kind: Kind) -> date:
    if isinstance(moment, datetime):
        return moment.date() if kind is Kind.DATE else moment
    if kind in (Kind.DATETIME, Kind.TIME_OR_DATETIME):
        raise CellError("has no time of day: write it as 2026-04-25 14:30")
    return moment if kind is Kind.DATE else datetime.combine(moment, time())


def _time_of_day(raw: Raw, text: str) -> time:
    if isinstance(raw, datetime):
        return raw.time()
    return raw if isinstance(raw, time) else read_time(text)
