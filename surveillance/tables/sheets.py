"""From a file's bytes to grids of cells, within stated limits."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import IO, Any

from surveillance.tables.errors import Problem, TableError, refusal
from surveillance.tables.writing import FORMULA

MAX_BYTES = 20_000_000
MAX_UNPACKED_BYTES = 100_000_000
MAX_ROWS = 200_000
MAX_COLUMNS = 256
SEPARATORS = ",;\t|"

Raw = str | int | float | bool | date | time | timedelta | None
Line = tuple[int, list[Raw]]


@dataclass(frozen=True)
class Sheet:
    """A worksheet, or a text file as one separator splits it."""

    lines: Iterator[Line]
    """Each with its number in a spreadsheet."""
    title: str | None = None
    separator: str | None = None


def open_sheets(file: IO[bytes]) -> list[Sheet]:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise refusal(f"the file is larger than the limit of {MAX_BYTES // 1_000_000} MB")
    if not data.strip():
        raise refusal("the file is empty")
    if data.startswith(b"PK\x03\x04"):
        return _worksheets(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise refusal("this is an old .xls workbook, or one with a password: save it as plain xlsx or CSV")
    text = _decoded(data)
    if text is None or "\0" in text:
        raise refusal("this is neither an xlsx workbook nor readable text: save it as xlsx or as CSV UTF-8")
    return [Sheet(_text_lines(text, separator), separator=separator) for separator in SEPARATORS]


def _decoded(data: bytes) -> str | None:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        from bs4.dammit import UnicodeDammit  # Slower to load than most tables are to read.

        return UnicodeDammit(data, user_encodings=["windows-1252"]).unicode_markup


def _text_lines(text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text.rstrip("\x1a"), newline=""), delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, [cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell for cell in cells]
    except csv.Error as error:
        raise TableError(Problem(number + 1, None, f"{error}: is a closing quotation mark missing?")) from error


def _worksheets(data: bytes) -> list[Sheet]:
    import openpyxl

    try:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked <= MAX_UNPACKED_BYTES:
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            return [Sheet(_cell_lines(s), title=s.title) for s in book.worksheets if s.sheet_state == "visible"]
    except Exception as error:  # openpyxl has no error of its own: it lets out those of zip, XML and its own code.
        raise refusal("the file is damaged, or is not an xlsx workbook") from error
    raise refusal(f"the workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES // 1_000_000} MB")


def _cell_lines(worksheet: Any) -> Iterator[Line]:
    # Some programs write a wrong size, and openpyxl would stop there.
    worksheet.reset_dimensions()
    try:
        for number, cells in enumerate(worksheet.iter_rows(), 1):
            yield number, [_as_shown(cell) for cell in cells[:MAX_COLUMNS]]
    except Exception as error:
        raise refusal(f"the sheet {worksheet.title!r} is damaged") from error


def _as_shown(cell: Any) -> Raw:
    """A percentage and a zero-padded code are stored as other numbers than the ones that their author sees."""
    value: Raw = cell.value
    if isinstance(value, int | float) and not isinstance(value, bool):
        if re.search(r"[0#] ?%", cell.number_format):
            return round(value * 100, 12)
        if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
            return str(value).zfill(len(cell.number_format))
    return value
