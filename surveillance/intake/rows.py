"""What the worklist and the table of counts have in common: a row names a room and a time there."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, time
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from surveillance.intake.corrections import checked_time
from surveillance.intake.models import HIGHEST_BOWEL_PREP
from surveillance.intake.pseudonyms import folded
from surveillance.registry.models import Room
from surveillance.tables.errors import Problem, TableError
from surveillance.tables.reading import MAX_PROBLEMS, Column, Kind, Row

T = TypeVar("T")

SITE = Column("site", aliases=("hospital",), required=False)
ROOM = Column("room", aliases=("suite",))
DATE = Column("date", Kind.DATE_OR_DATETIME, aliases=("examination date", "procedure date"), required=False)
STARTED = Column(
    "started", Kind.TIME_OR_DATETIME, aliases=("started at", "start", "start time", "time", "date time"), required=False
)
ENDOSCOPIST = Column("endoscopist", aliases=("physician", "operator"), required=False)
BOWEL_PREP = Column("bowel_prep", Kind.COUNT, aliases=("bbps", "bowel preparation"), required=False)


class Rooms:
    """Finds, by name, one of the rooms that the importer may use."""

    def __init__(self, rooms: QuerySet[Room]) -> None:
        self._by_name: dict[str, list[Room]] = {}
        for room in rooms.select_related("site"):
            self._by_name.setdefault(folded(room.name), []).append(room)

    def of(self, row: Row) -> Room:
        named = self._by_name.get(folded(row["room"]), [])
        found = [room for room in named if not row["site"] or folded(room.site.name) == folded(row["site"])]
        if len(found) > 1:
            raise ValidationError({"room": f"several sites have a room {row['room']!r}: add a column named site"})
        if not found:
            place = f" at {row['site']!r}" if row["site"] else ""
            raise ValidationError({"room": f"no room {row['room']!r}{place} is in the registry"})
        return found[0]


def start_of(row: Row, room: Room) -> datetime:
    started, day = row["started"], row["date"]
    if isinstance(started, time) and day:
        started = datetime.combine(day, started)
    elif started is None and day and day.time() != time():
        started = day
    if not isinstance(started, datetime):
        raise ValidationError({"started": "needs a date and time, or a time beside a column named date"})
    return checked_time(room, started)


def checked_bowel_prep(score: int | None) -> int | None:
    if score is not None and not 0 <= score <= HIGHEST_BOWEL_PREP:
        raise ValidationError({"bowel_prep": f"{score} is not a Boston score, which runs from 0 to 9"})
    return score


def each_or_none(
    rows: Sequence[Row], read: Callable[[Row], T], identity: Callable[[T], Iterable[Any]], most: int
) -> dict[int, T]:
    """What `read` makes of each row, by row number, or a TableError with the problems of all.

    A repeated row is dropped. Rows that share an identity and differ are refused, and so are more than `most`:
    an import is one transaction, and every other writer waits for it.
    """
    if len(rows) > most:
        raise TableError(Problem(None, None, f"the table has {len(rows):,} rows: import at most {most:,} at a time"))
    results: dict[int, T] = {}
    first_with: dict[Any, int] = {}
    problems: list[Problem] = []
    for row in rows:
        try:
            result = read(row)
        except ValidationError as error:
            causes = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
            problems += [row.problem(column or None, cause) for column in causes for cause in causes[column]]
            continue
        first = min(first_with.setdefault(key, row.number) for key in identity(result))
        if first == row.number:
            results[first] = result
        elif results.get(first) != result:
            problems.append(row.problem(None, f"is the same examination as row {first}, and says something else"))
    if problems:
        raise TableError(*problems[:MAX_PROBLEMS])
    if not results:
        raise TableError(Problem(None, None, "the table has no rows under its header"))
    return results
