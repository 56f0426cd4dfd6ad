"""Lesions that were marked elsewhere, as a table. A row gives a stretch in view, an outline, or both."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from audit import trail
from surveillance.intake.models import Procedure
from surveillance.intake.worklist import tell
from surveillance.lesions import marking
from surveillance.lesions.models import Outline
from surveillance.pages.imports import Imported
from surveillance.tables.errors import Problem, TableError
from surveillance.tables.reading import MAX_PROBLEMS, Column, Kind, Row, read_table

EDGES = ("x1", "y1", "x2", "y2")
COLUMNS = [
    Column("procedure", Kind.COUNT, aliases=("procedure id", "procedure number")),
    Column("lesion", Kind.COUNT, aliases=("polyp", "lesion number")),
    Column("start", Kind.DURATION, aliases=("start_s", "from"), required=False),
    Column("end", Kind.DURATION, aliases=("end_s", "to"), required=False),
    Column("at", Kind.DURATION, aliases=("at_s",), required=False),
    Column("frame", Kind.COUNT, required=False),
    Column("expert", aliases=("annotator", "reader"), required=False),
    *(Column(edge, Kind.NUMBER, required=False) for edge in EDGES),
    Column("points", aliases=("polygon", "outline"), required=False),
]
HEADINGS = {"start_s": "start", "end_s": "end", "at_s": "at", "number": "lesion"}
# An import is one transaction, and every other writer waits for it.
MOST_ROWS = 5000
MOST_PROCEDURES = 200


@dataclass
class Given:
    """What the table says of one lesion."""

    first_row: Row
    intervals: list[list[float]] = field(default_factory=list)
    outlines: dict[tuple[int, str], Outline] = field(default_factory=dict)


def import_lesions(file: IO[bytes], procedures: QuerySet[Procedure]) -> Imported:
    """A lesion's stretches are replaced where the table gives any, and so are the outlines of each expert in it."""
    rows = read_table(file, COLUMNS)
    named = {row["procedure"] for row in rows}
    if not 0 < len(rows) <= MOST_ROWS or len(named) > MOST_PROCEDURES:
        cause = f"the table needs from 1 to {MOST_ROWS:,} rows, of at most {MOST_PROCEDURES} procedures"
        raise TableError(Problem(None, None, cause))
    problems: list[Problem] = []
    given: dict[int, dict[int, Given]] = {}
    with trail.transaction():
        known = procedures.in_bulk([pk for pk in named if pk < 2**63])
        for row in rows:
            with _noting(row, problems):
                if row["procedure"] not in known:
                    raise ValidationError({"procedure": f"there is no procedure {row['procedure']}"})
                lesions = given.setdefault(row["procedure"], {})
                _read(row, known[row["procedure"]], lesions.setdefault(row["lesion"], Given(row)))
        table = [] if problems else [line for pk in given for line in _file(known[pk], given[pk], problems)]
        if problems:
            raise TableError(*problems[:MAX_PROBLEMS])
    summary = tell([str(change) for change, *_ in table])
    return Imported(summary, ["Change", "Procedure", "Lesion", "In view", "Outlines", "Experts"], table)


@contextmanager
def _noting(row: Row, problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        causes = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
        problems += [row.problem(HEADINGS.get(name, name) or None, cause) for name in causes for cause in causes[name]]


def _read(row: Row, procedure: Procedure, given: Given) -> None:
    points, timed = _points(row), [row["start"] is not None, row["end"] is not None]
    if all(timed):
        given.intervals.append(marking.checked_interval(procedure, row["start"], row["end"]))
    elif any(timed) or not points:
        raise ValidationError("needs both a start and an end, or an outline")
    if points:
        if (row["at"] is None) == (row["frame"] is None):
            raise ValidationError("an outline needs its time in either the column at or the column frame")
        frame = marking.frame_at(procedure, row["at"]) if row["frame"] is None else row["frame"]
        outline = marking.checked_outline(min(frame, 2**31), row["expert"] or "", points)
        if given.outlines.setdefault((outline.frame, outline.expert), outline) != outline:
            raise ValidationError({"expert": "that frame already has another outline by this expert: name each expert"})


def _points(row: Row) -> list[list[float]]:
    edges = [row[edge] for edge in EDGES if row[edge] is not None]
    if edges and (row["points"] or len(edges) < len(EDGES)):
        raise ValidationError("give all of x1, y1, x2 and y2, or else points")
    if edges:
        return marking.corners(*edges)
    numbers = re.findall(r"[^\s,;()\[\]]+", row["points"] or "")
    if len(numbers) % 2 or not all(re.fullmatch(r"\d+(\.\d+)?", number) for number in numbers):
        raise ValidationError({"points": "write pairs of pixels, such as 310 120; 380 125; 350 190"})
    return [[float(x), float(y)] for x, y in zip(numbers[::2], numbers[1::2], strict=True)]


def _file(procedure: Procedure, lesions: dict[int, Given], problems: list[Problem]) -> list[list[object]]:
    lines: list[list[object]] = []
    with _noting(next(iter(lesions.values())).first_row, problems), marking.marking(procedure):
        for number, given in sorted(lesions.items()):
            with _noting(given.first_row, problems):
                lines.append(_file_lesion(procedure, number, given))
    return lines


def _file_lesion(procedure: Procedure, number: int, given: Given) -> list[object]:
    lesion, experts = marking.lesion_of(procedure, number), {expert for _, expert in given.outlines}
    is_new, before = lesion.pk is None, (lesion.intervals, lesion.outlines)
    lesion.intervals = given.intervals or lesion.intervals
    lesion.outlines = [*given.outlines.values(), *(one for one in lesion.outlines if one.expert not in experts)]
    marking.save_lesion(lesion)
    outlines = lesion.outlines
    change = "new" if is_new else "unchanged" if (lesion.intervals, outlines) == before else "changed"
    return [change, str(procedure), number, lesion.in_view, len(outlines), len({one.expert for one in outlines})]
