"""Dates and times as people spell them. The order of day and month is never guessed."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone

from surveillance.tables.errors import CellError

DATE_ORDERS = (("dmy", "Day first (25/04/2026)"), ("mdy", "Month first (04/25/2026)"))

_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?) ?([/. -]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?![\d:/-])")
# The year comes first, or the month is a word. dateutil would guess at anything else.
_SETTLED = re.compile(
    r"(?<!\d)(19|2\d)\d\d([/. -]+\d\d?[/. -]+\d|\d{4})|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec", re.I
)
_CLOCK = re.compile(r"\d:\d\d|\d ?[ap]\.?m\b|\dT\d\d|^\d{8} ?\d{4}", re.IGNORECASE)
# Not 0.35, which is a spreadsheet's fraction of a day.
_TIME_ALONE = re.compile(
    r"(\d\d?:\d\d(:\d\d([.,]\d+)?)?|(?!0\.)\d\d?[.h]\d\d|\d{4}|\d\d?(?= ?[ap]))"
    r"( ?[ap]\.?m\.?)?( ?(Z|UTC|[+-]\d\d:?\d\d))?",
    re.IGNORECASE,
)
_SPREADSHEET_DAYS = re.compile(r"[2-7]\d{4}([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime.combine(date(1899, 12, 30), time())
# Parsed against both, a date that lacks its day, month or year comes out as two different dates.
_DEFAULTS = [datetime.combine(day, time()) for day in (date(2000, 1, 1), date(2004, 3, 2))]


def evident_orders(texts: Iterable[str]) -> set[str]:
    """The orders of those dates that can be read in one way only."""
    found = [(int(m[1]), int(m[3])) for text in texts if (m := _YEAR_LAST.search(text)) and m[2] != "."]
    return {"dmy" if first > 12 else "mdy" for first, second in found if (first > 12) != (second > 12)}


def read_moment(text: str, orders: set[str]) -> date:
    """A `datetime` where the text has a time of day, and otherwise a `date`."""
    if _SPREADSHEET_DAYS.fullmatch(text):
        moment = _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
        return moment.date() if text.isdigit() else moment
    text = re.sub(r"(\d+)年(\d+)月(\d+)日", r"\1-\2-\3 ", text)
    text = _YEAR_LAST.sub(lambda match: _year_first(match, orders), text, count=1)
    # dateutil reads UTC+1 in POSIX's way, as an hour behind.
    text = re.sub(r"(?:UTC|GMT)(?=[+-])", "", text)
    try:
        moment, other = (_parse(text, default) for default in _DEFAULTS)
    except (ValueError, OverflowError) as error:
        raise CellError("is not a date: write it as 2026-04-25 or 2026-04-25 14:30") from error
    if moment != other or not 1900 <= moment.year <= 2200 or not _SETTLED.search(text):
        raise CellError("is not a whole date: write it as 2026-04-25")
    return moment if _CLOCK.search(text) or moment.time() != time() else moment.date()


def is_time_alone(text: str) -> bool:
    return bool(_TIME_ALONE.fullmatch(text))


def read_time(text: str) -> time:
    if not is_time_alone(text):
        raise CellError("is not a time of day: write it as 14:30")
    text = re.sub(r"^(\d\d?)[.h]?(\d\d)(?!\d)", r"\1:\2", text, flags=re.IGNORECASE)
    try:
        return _parse(text, _DEFAULTS[0]).timetz()
    except (ValueError, OverflowError) as error:
        raise CellError("is not a time of day: write it as 14:30") from error


def read_clock_duration(text: str) -> float:
    """Seconds, from minutes:seconds or hours:minutes:seconds."""
    match = re.fullmatch(r"(?:(\d{1,3}):(?=[0-5]?\d:))?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)", text)
    if not match:
        raise CellError("is not a length of time: write seconds, or 6:30 for six and a half minutes")
    return 3600 * int(match[1] or 0) + 60 * int(match[2]) + float(match[3].replace(",", "."))


def _year_first(match: re.Match[str], orders: set[str]) -> str:
    first, second, year = int(match[1]), int(match[3]), match[4].rjust(3, "0").rjust(4, "2")
    if len(orders) == 1 and match[2] != ".":
        day_first = "dmy" in orders
    elif match[2] == "." or first > 12 or first == second:
        day_first = orders != {"mdy"} or first > 12
    elif second > 12:
        day_first = False
    else:
        raise CellError(
            f"could be day first or month first: choose the order, or write it as {year}-{second:02}-{first:02}"
            f" or {year}-{first:02}-{second:02}"
        )
    day, month = (first, second) if day_first else (second, first)
    if month > 12:
        raise CellError(f"is not a date with the {'day' if day_first else 'month'} first")
    return f"{year}-{month:02}-{day:02}"


def _parse(text: str, default: datetime) -> datetime:
    from dateutil import parser

    moment: datetime = parser.parse(text, default=default, tzinfos=_zone)
    return moment


def _zone(name: str | None, offset_s: int | None) -> timezone | None:
    if offset_s is not None:
        return timezone(timedelta(seconds=offset_s)) if offset_s else UTC
    if name:
        raise CellError(f"names the zone {name}, which can mean several: write an offset such as +01:00, or none")
    return None
