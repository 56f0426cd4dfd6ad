"""Reads a worklist exported as CSV or xlsx."""

import re
from datetime import datetime, time, timedelta
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet, prefetch_related_objects

from surveillance.intake import rows
from surveillance.intake.pseudonyms import folded
from surveillance.intake.worklist import EntryError, Filed, file_entries, tell
from surveillance.pages.imports import Imported
from surveillance.registry.models import Room
from surveillance.tables.errors import Problem, TableError
from surveillance.tables.reading import Column, Kind, Row, read_table

COLUMNS = [
    rows.SITE,
    rows.ROOM,
    rows.STARTED,
    rows.DATE,
    rows.TIME,
    Column("ended", Kind.TIME, aliases=("ended at", "end", "end time"), required=False),
    Column("procedure", aliases=("procedure type", "examination type", "type")),
    Column("lesion_seen", Kind.YES_NO, aliases=("lesion", "polyp seen", "polyps seen"), required=False),
    Column("polyp_free", Kind.YES_NO, required=False),
    Column("pathology_lesion", Kind.YES_NO, required=False),
    rows.ENDOSCOPIST,
    rows.BOWEL_PREP,
    Column("withdrawal_start", Kind.TIME, aliases=("caecum reached", "cecum reached"), required=False),
    Column("withdrawal_end", Kind.TIME, required=False),
    Column("number", aliases=("accession", "accession number", "examination id"), required=False),
]
TIMES = {"ended": "ended_at", "withdrawal_start": "withdrawal_started_at", "withdrawal_end": "withdrawal_ended_at"}
COLONOSCOPY = re.compile(r"[ck]olo(no)?s[ck]op|\bcolon\b|\bcolo\b|大腸|下部消化管")
# A recording of a combined or a capsule examination is not a colonoscopy alone.
OTHER = re.compile(r"gastro|upper|\b(egd|ogd|ögd)\b|sigmoid|capsule|virtual|\bct\b|上部")


def import_worklist(file: IO[bytes], rooms: QuerySet[Room], date_order: str | None = None) -> list[Filed]:
    table, known = read_table(file, COLUMNS, date_order=date_order), rows.Rooms(rooms)
    if table and not (table[0].has("lesion_seen") or table[0].has("polyp_free")):
        raise TableError(Problem(None, None, "the header has no column named lesion_seen or polyp_free"))
    entries = rows.each_or_none(table, lambda row: _entry(row, known.of(row)), _identities)
    try:
        return file_entries(list(entries.values()))
    except EntryError as error:
        raise TableError(Problem(list(entries)[error.index], None, " ".join(error.messages))) from None


def outcome_of(filed: list[Filed]) -> Imported:
    """What an import made of each row, for a person to check."""
    examinations = [one.examination for one in filed]
    prefetch_related_objects(examinations, "procedures")
    headings = ["Change", "Room", "Started", "Colonoscopy", "Lesion seen", "Lesion in pathology", "Bowel preparation"]
    table = [
        [
            *(one.change, str(listed.room), listed.started_at.astimezone(listed.room.site.zone), listed.colonoscopy),
            *(listed.lesion_seen, listed.pathology_lesion, listed.bowel_prep),
            ", ".join(map(str, listed.procedures.all())),
        ]
        for one, listed in zip(filed, examinations, strict=True)
    ]
    return Imported(tell([one.change for one in filed]), [*headings, "Matched to"], table)


def _entry(row: Row, room: Room) -> dict[str, Any]:
    started_at, kind = rows.start_of(row, room), folded(row["procedure"])
    lesion_seen = row["lesion_seen"]
    if row["polyp_free"] is not None:
        if row["polyp_free"] and lesion_seen:
            raise ValidationError({"polyp_free": "says yes, and so does lesion_seen"})
        lesion_seen = not row["polyp_free"]
    return {
        "room": room,
        "started_at": started_at,
        "colonoscopy": bool(COLONOSCOPY.search(kind) and not OTHER.search(kind)),
        "lesion_seen": lesion_seen,
        **{name: row[name] for name in ("pathology_lesion", "endoscopist", "bowel_prep", "number") if row.has(name)},
        **{field: _after(started_at, row[name], room) for name, field in TIMES.items() if row.has(name)},
    }


def _after(started_at: datetime, clock: time | None, room: Room) -> datetime | None:
    """A time of day in an examination, which may run past midnight."""
    if clock is None:
        return None
    at = datetime.combine(started_at.astimezone(clock.tzinfo or room.site.zone).date(), clock)
    late = room.site.localize(at) < started_at - timedelta(hours=12)
    return room.site.localize(at + timedelta(days=late))


def _identities(entry: dict[str, Any]) -> list[tuple[object, ...]]:
    number = [("number", entry["room"].site_id, folded(entry["number"]))] if entry.get("number") else []
    return [(entry["room"].pk, entry["started_at"]), *number]
