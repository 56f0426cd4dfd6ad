"""Finds a table's header, and reads the rows under it as typed values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import IO, Any

from surveillance.tables.cells import DATED, NUMERIC, Kind, Spelling, as_text, plain, read_cell
from surveillance.tables.dates import evident_orders
from surveillance.tables.errors import CellError, Problem, TableError, refusal
from surveillance.tables.numbers import evident_marks
from surveillance.tables.sheets import MAX_BYTES, MAX_ROWS, MAX_UNPACKED_BYTES, Line, Raw, Sheet, open_sheets

__all__ = ["MAX_BYTES", "MAX_ROWS", "MAX_UNPACKED_BYTES", "Column", "Kind", "Row", "read_table"]

HEADER_WITHIN_ROWS = 50
MAX_PROBLEMS = 50


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind = Kind.TEXT
    aliases: tuple[str, ...] = ()
    required: bool = True
    """The column must be there, and each of its cells filled."""
    gaps: bool = False
    """Its cells may be empty all the same."""


@dataclass(frozen=True)
class Row:
    number: int
    """As a spreadsheet shows it."""
    values: Mapping[str, Any]
    present: frozenset[str]

    def __getitem__(self, column: str) -> Any:
        return self.values[column]

    def has(self, column: str) -> bool:
        """Whether the file has this column at all."""
        return column in self.present

    def problem(self, column: str | None, cause: str) -> Problem:
        return Problem(self.number, column, cause)


@dataclass(frozen=True)
class _Header:
    sheet: Sheet
    number: int
    cells: list[Raw]
    places: dict[Column, list[int]]


def read_table(file: IO[bytes], columns: Sequence[Column], *, date_order: str | None = None) -> list[Row]:
    """Every row, or a `TableError` with what is wrong. `date_order` is "dmy" or "mdy"."""
    header = _find_header(open_sheets(file), columns)
    places = {column: found[0] for column, found in header.places.items()}
    lines, problems = _body(header)
    spellings = _spellings(lines, places, header.sheet.separator, date_order)
    present = frozenset(column.name for column in places)
    # Most columns repeat a few values.
    readers = [
        (column, place, lru_cache(typed=True)(partial(read_cell, kind=column.kind, spelling=spellings[column])))
        for column, place in places.items()
    ]
    rows, blank = [], dict.fromkeys(column.name for column in columns)
    for number, cells in lines:
        values = blank.copy()
        for column, place, read in readers:
            try:
                values[column.name] = value = read(cells[place])
                if value is None and column.required and not column.gaps:
                    problems.append(Problem(number, column.name, "needs a value"))
            except CellError as error:
                problems.append(Problem(number, column.name, f"{as_text(cells[place])[:40]!r} {error}"))
        if len(problems) >= MAX_PROBLEMS:
            break
        rows.append(Row(number, values, present))
    if problems:
        raise TableError(*sorted(problems, key=lambda problem: problem.row or 0)[:MAX_PROBLEMS])
    return rows


def heading_key(heading: Raw) -> str:
    return re.sub(r"[\W_]+", "", plain(heading).casefold())


def _first_header(sheet: Sheet, columns: Sequence[Column]) -> _Header:
    """The first row that has every required column, or else the nearest to it."""
    names = {heading_key(alias): column for column in columns for alias in column.aliases}
    names |= {heading_key(column.name): column for column in columns}
    best = _Header(sheet, 0, [], {})
    for number, cells in islice(sheet.lines, HEADER_WITHIN_ROWS):
        places: dict[Column, list[int]] = {}
        for place, key in enumerate(map(heading_key, cells)):
            if key in names:
                places.setdefault(names[key], []).append(place)
        for column, found in places.items():
            places[column] = [
                place for place in found if heading_key(cells[place]) == heading_key(column.name)
            ] or found
        header = _Header(sheet, number, cells, places)
        if places and not _missing(header, columns):
            return header
        best = max(best, header, key=lambda header: len(header.places))
    return best


def _missing(header: _Header, columns: Sequence[Column]) -> list[str]:
    return [column.name for column in columns if column.required and column not in header.places]


def _find_header(sheets: Sequence[Sheet], columns: Sequence[Column]) -> _Header:
    headers = sorted((_first_header(sheet, columns) for sheet in sheets), key=lambda header: -len(header.places))
    if not headers or not headers[0].places:
        wanted = [column.name for column in columns if column.required] or [column.name for column in columns]
        raise refusal(f"no header was found: one of the first rows must name the columns {', '.join(wanted)}")
    whole = [header for header in headers if header.places and not _missing(header, columns)]
    if not whole:
        missing = ", ".join(_missing(headers[0], columns))
        raise TableError(Problem(headers[0].number, None, f"the header has no column named {missing}"))
    if len(titles := [repr(header.sheet.title) for header in whole if header.sheet.title]) > 1:
        raise refusal(f"the sheets {' and '.join(titles)} each hold such a table: keep one, or put the rows on one")
    for column, found in whole[0].places.items():
        if len(found) > 1:
            raise TableError(Problem(whole[0].number, column.name, "is in the header more than once: keep one"))
    return whole[0]


def _body(header: _Header) -> tuple[list[Line], list[Problem]]:
    """The rows that hold data, each as wide as the header."""
    headings = [as_text(cell) for cell in header.cells]
    width = len(headings)
    lines: list[Line] = []
    problems: list[Problem] = []
    for number, cells in header.sheet.lines:
        texts = list(map(as_text, cells))
        if not any(texts) or texts == headings or (texts[0].startswith("# ") and not any(texts[1:])):
            continue
        if len(lines) + len(problems) == MAX_ROWS:
            raise refusal(f"the table has more rows than the limit of {MAX_ROWS:,}")
        if header.sheet.separator and any(texts[width:]):
            cause = f"has {len(cells)} cells, and the header {width}: quote any cell with {header.sheet.separator!r}"
            problems.append(Problem(number, None, cause))
        elif header.sheet.separator and _swallows_rows(texts, header.sheet.separator, width):
            problems.append(Problem(number, None, "a quotation mark is opened and not closed"))
        else:
            lines.append((number, cells if len(cells) == width else [*cells[:width], *[None] * (width - len(cells))]))
    return lines, problems


def _swallows_rows(texts: Sequence[str], separator: str, width: int) -> bool:
    """Whether a cell's later lines are all whole rows, as they are after a stray quotation mark."""
    if "".join(texts).isprintable():
        return False
    laters = ([line for line in text.splitlines()[1:] if line] for text in texts)
    return any(later and all(line.count(separator) >= max(2, width - 1) for line in later) for later in laters)


def _spellings(
    lines: Sequence[Line], places: Mapping[Column, int], separator: str | None, date_order: str | None
) -> dict[Column, Spelling]:
    """A column's own cells speak first, then those of the whole file."""

    def texts(column: Column, kinds: Sequence[Kind]) -> Iterable[str]:
        cells = {line[places[column]] for _, line in lines} if column.kind in kinds else set()
        return (plain(cell) for cell in cells if isinstance(cell, str))

    marks = {column: evident_marks(texts(column, NUMERIC)) for column in places}
    orders = {column: evident_orders(texts(column, DATED)) for column in places}
    return {
        column: Spelling(
            marks[column] or set().union(*marks.values()),
            "," if separator == ";" else ".",
            {date_order} if date_order else orders[column] or set().union(*orders.values()),
        )
        for column in places
    }
