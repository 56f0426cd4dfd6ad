"""Reads a worklist exported as CSV or xlsx."""

import re
from datetime import datetime, time, timedelta
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet, prefetch_related_objects

from surveillance.intake import rows
from surveillance.intake.pseudonyms import folded
from surveillance.intake.worklist import MOST_ENTRIES, EntryError, Filed, file_entries, tell
from surveillance.intake.worklist_columns import FACTS
from surveillance.pages.imports import Imported
from surveillance.registry.models import Room
from surveillance.tables.errors import Problem, TableError
from surveillance.tables.reading import Column, Kind, Row, read_table

COLUMNS = [
    rows.SITE,
    rows.ROOM,
    rows.STARTED,
    rows.DATE,
    Column("ended", Kind.TIME_OR_DATETIME, aliases=("ended at", "end", "end time"), required=False),
    Column("procedure", aliases=("procedure type", "examination type", "type"), required=False),
    Column("colonoscopy", Kind.YES_NO, required=False),
    Column("lesion_seen", Kind.YES_NO, aliases=("lesion", "polyp seen", "polyps seen"), required=False),
    Column("polyp_free", Kind.YES_NO, required=False),
    Column("pathology_lesion", Kind.YES_NO, required=False),
    rows.ENDOSCOPIST,
    rows.BOWEL_PREP,
    Column("withdrawal_start", Kind.TIME_OR_DATETIME, aliases=("caecum reached", "cecum reached"), required=False),
    Column("withdrawal_end", Kind.TIME_OR_DATETIME, required=False),
    Column("number", aliases=("accession", "accession number", "examination id"), required=False),
]
TIMES = {"ended": "ended_at", "withdrawal_start": "withdrawal_started_at", "withdrawal_end": "withdrawal_ended_at"}
COLONOSCOPY = re.compile(r"[ck]olo(no)?s[ck]op|\bcolon\b|\bcolo\b|大腸|下部消化管")
# A recording of a combined or a capsule examination is not a colonoscopy alone.
OTHER = re.compile(r"gastro|upper|\b(egd|ogd|ögd)\b|sigmoid|capsule|virtual|\bct\b|上部")


def import_worklist(file: IO[bytes], rooms: QuerySet[Room], date_order: str | None = None) -> list[Filed]:
    table, known = read_table(file, COLUMNS, date_order=date_order), rows.Rooms(rooms)
    for names in (("procedure", "colonoscopy"), ("lesion_seen", "polyp_free")):
        if table and not any(map(table[0].has, names)):
            raise TableError(Problem(None, None, f"the header has no column named {' or '.join(names)}"))
    entries = rows.each_or_none(table, lambda row: _entry(row, known.of(row)), _identities, MOST_ENTRIES)
    try:
        return file_entries(list(entries.values()))
    except EntryError as error:
        raise TableError(Problem(list(entries)[error.index], None, " ".join(error.messages))) from None


def outcome_of(filed: list[Filed]) -> Imported:
    """What an import made of each row, for a person to check."""
    prefetch_related_objects([one.examination for one in filed], "procedures")
    table = [[one.change, *(_as_text(column.of(one.examination)) for column in FACTS)] for one in filed]
    summary = tell([one.change for one in filed])
    if others := sum(not one.examination.colonoscopy for one in filed):
        summary += f"; {others} not read as a colonoscopy"
    return Imported(summary, ["Change", *(column.heading for column in FACTS)], table)


def _as_text(value: object) -> object:
    """A preview's records are rolled back, so it names them and links to none."""
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value) if isinstance(value, Room) else value


def _entry(row: Row, room: Room) -> dict[str, Any]:
    started_at, lesion_seen = rows.start_of(row, room), row["lesion_seen"]
    if row["polyp_free"] is not None:
        if row["polyp_free"] and lesion_seen:
            raise ValidationError({"polyp_free": "says yes, and so does lesion_seen"})
        lesion_seen = not row["polyp_free"]
    return {
        "room": room,
        "started_at": started_at,
        "colonoscopy": _is_colonoscopy(row),
        "lesion_seen": lesion_seen,
        **{name: row[name] for name in ("pathology_lesion", "endoscopist", "bowel_prep", "number") if row.has(name)},
        **{field: _after(started_at, row[name], room) for name, field in TIMES.items() if row.has(name)},
    }


def _is_colonoscopy(row: Row) -> bool:
    if row["colonoscopy"] is not None:
        return bool(row["colonoscopy"])
    if row["procedure"] is None:
        raise ValidationError({"procedure" if row.has("procedure") else "colonoscopy": "needs a value"})
    kind = folded(row["procedure"])
    return bool(COLONOSCOPY.search(kind) and not OTHER.search(kind))


def _after(started_at: datetime, clock: datetime | time | None, room: Room) -> datetime | None:
    """A time in an examination, which may run past midnight."""
    if not isinstance(clock, time):
        return clock and room.site.localize(clock)
    at = datetime.combine(started_at.astimezone(clock.tzinfo or room.site.zone).date(), clock)
    late = room.site.localize(at) < started_at - timedelta(hours=12)
    return room.site.localize(at + timedelta(days=late))


def _identities(entry: dict[str, Any]) -> list[tuple[object, ...]]:
    number = [("number", entry["room"].site_id, folded(entry["number"]))] if entry.get("number") else []
    return [(entry["room"].pk, entry["started_at"]), *number]
