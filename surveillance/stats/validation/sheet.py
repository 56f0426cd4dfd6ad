"""Finds the columns that a design names, and those that a study must not overlook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from surveillance.stats.table import TOTAL
from surveillance.stats.validation.answers import Answers, listed
from surveillance.stats.validation.design import Design
from surveillance.tables.cells import as_text
from surveillance.tables.errors import Problem, TableError, refusal
from surveillance.tables.reading import HEADER_WITHIN_ROWS, Column, Kind, Row, heading_key, read_table
from surveillance.tables.sheets import MAX_COLUMNS, open_sheets

PATIENT_HEADINGS = (
    *(f"{who}{suffix}" for who in ("patient", "subject", "participant") for suffix in (" id", "", " no", " number")),
    "pseudonym",
    "pid",
)
SET_HEADINGS = ("set", "split", "subset", "data set", "partition")
FOLD_HEADINGS = ("fold",)
CASE_HEADINGS = ("case id", "case", "id")


@dataclass(frozen=True)
class Sheet:
    rows: Sequence[int]
    cells: Mapping[str, Sequence[Any]]
    """By the key of a column's heading."""
    numeric: frozenset[str]
    totals: Sequence[int]
    """The rows that were left out as totals."""

    def __getitem__(self, column: str) -> Sequence[Any]:
        return self.cells[heading_key(column)]

    def answers(self, column: str) -> Answers:
        return Answers.of(column, self.rows, self[column])

    def first_of(self, headings: Sequence[str]) -> str:
        return next((name for name in headings if any(self.cells.get(heading_key(name), ()))), "")


def headings_of(file: IO[bytes]) -> list[str]:
    """The likeliest header, before any column is known: the first of the early rows with the most words."""
    file.seek(0)
    lines = [cells for sheet in open_sheets(file) for _, cells in islice(sheet.lines, HEADER_WITHIN_ROWS)]
    texts = ([text for text in map(as_text, cells[:MAX_COLUMNS]) if heading_key(text)] for cells in lines)
    best: list[str] = max(texts, key=lambda row: sum(any(map(str.isalpha, text)) for text in row), default=[])
    return list(dict.fromkeys(best))


def read_sheet(file: IO[bytes], design: Design) -> Sheet:
    numeric = {heading_key(name) for name in (*design.scores, *[design.gate] * (design.gate_above is not None))}
    named = (design.truth, *design.scores, *design.readers, *design.raters, design.patient, design.gate, design.grade)
    wanted = {heading_key(name): name for name in (*named, design.split, design.fold, design.picture) if name}
    if "" in wanted:
        raise refusal(f"the column {wanted['']!r} needs a letter or a digit in its name")
    usual = (*PATIENT_HEADINGS, *SET_HEADINGS, *FOLD_HEADINGS, *CASE_HEADINGS)
    optional = [Column(name, required=False) for name in usual if heading_key(name) not in wanted]

    def read() -> list[Row]:
        file.seek(0)
        columns = (Column(n, Kind.NUMBER if key in numeric else Kind.TEXT, gaps=True) for key, n in wanted.items())
        return read_table(file, [*columns, *optional])

    try:
        rows = read()
    except TableError as error:
        # A score may be words: yes and no, or the steps of a scale.
        worded = {heading_key(p.column) for p in error.problems if p.cause.endswith("is not a number")}
        if not (worded := {key for key in worded if _is_words(file, wanted[key], design)}):
            raise _with_headings(error, file) from error
        numeric -= worded
        rows = read()
    if not rows:
        raise refusal("the table has no cases")
    return _as_sheet(rows, numeric)


def _is_words(file: IO[bytes], column: str, design: Design) -> bool:
    """Rather than numbers with a slip among them."""
    file.seek(0)
    cells = {row[column] for row in read_table(file, [Column(column, gaps=True)])}
    keys = Answers.of(column, [], list(cells))
    worded = keys.is_yes_or_no or bool(design.scale) or not any(key[-1].isdigit() for key in keys.spelt)
    return worded and heading_key(column) in map(heading_key, design.scores)


def _with_headings(error: TableError, file: IO[bytes]) -> TableError:
    first = error.problems[0]
    if not first.cause.startswith(("the header has no column", "no header was found")):
        return error
    return TableError(Problem(first.row, None, f"{first.cause} (it has {listed(headings_of(file))})"))


def _as_sheet(rows: Sequence[Row], numeric: set[str]) -> Sheet:
    columns = {heading_key(name): [row[name] for row in rows] for name in rows[0].present}
    words = {cell for key, cells in columns.items() if key not in numeric for cell in cells if cell}
    sums = set(filter(TOTAL.fullmatch, words))
    # A value that recurs is an answer, as "total" is among grades of occlusion.
    totals = {cells.index(word) for cells in columns.values() for word in sums if cells.count(word) == 1}
    kept = [place for place in range(len(rows)) if place not in totals]
    return Sheet(
        [rows[place].number for place in kept],
        {key: [cells[place] for place in kept] for key, cells in columns.items()},
        frozenset(numeric),
        sorted(rows[place].number for place in totals),
    )
