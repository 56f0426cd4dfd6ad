"""Exports that a spreadsheet opens without running anything, and that `read_table` reads back the same."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from itertools import chain

Cell = str | int | float | bool | date | time | None

# Leading apostrophes are part of the pattern, so that text which really begins with one survives too.
FORMULA = re.compile(r"'*\s*[=+\-@]")


def to_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    sheet = io.StringIO()
    csv.writer(sheet).writerows([_defused(cell) for cell in row] for row in chain([header], rows))
    text = sheet.getvalue()
    # Excel takes UTF-8 for a legacy code page unless it has the mark, which scripts would rather not see.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def to_xlsx(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Table")
    sheet.freeze_panes = "A2"
    for number, heading in enumerate(header, 1):
        sheet.column_dimensions[get_column_letter(number)].width = max(20, len(heading) + 4)

    def stored(value: Cell, font: Font | None = None) -> object:
        # A workbook has no place for an offset from UTC.
        if isinstance(value, bool) or (isinstance(value, datetime | time) and value.tzinfo):
            value = _spelled(value)
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        cell.data_type = "s"
        cell.quotePrefix = bool(FORMULA.match(value))
        if font:
            cell.font = font
        return cell

    sheet.append([stored(heading, Font(bold=True)) for heading in header])
    for row in rows:
        sheet.append([stored(value) for value in row])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _spelled(cell: Cell) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return "" if cell is None else str(cell)


def _defused(cell: Cell) -> str:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else _spelled(cell)
