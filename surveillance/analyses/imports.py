"""Counts that were measured elsewhere, imported as a table under an instrument of their own."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.forms import model_to_dict

from audit import trail
from audit.context import current_actor
from inference.measurement import FPS
from surveillance.analyses.models import EVENT_COLUMNS, Instrument, Span, Tally
from surveillance.analyses.results import instrument_of
from surveillance.analyses.signals import counts_changed
from surveillance.intake import rows, settling
from surveillance.intake.models import Basis, Measured, PolypFree, Procedure
from surveillance.intake.pseudonyms import endoscopist_pseudonym, folded
from surveillance.intake.worklist import tell
from surveillance.pages.imports import Imported
from surveillance.registry.models import Room
from surveillance.tables.reading import Column, Kind, Row, read_table

COLUMNS = [
    rows.SITE,
    rows.ROOM,
    rows.STARTED,
    rows.DATE,
    Column("frames", Kind.COUNT, aliases=("measured frames",)),
    Column("flagged_frames", Kind.COUNT),
    Column("seconds", Kind.DURATION, required=False),
    Column("boxes", Kind.COUNT, required=False),
    *(Column(name, Kind.COUNT, required=False) for name in EVENT_COLUMNS.values()),
    Column("polyp_free", Kind.YES_NO, required=False),
    rows.ENDOSCOPIST,
    rows.BOWEL_PREP,
]
MOST_ROWS = 2000
LARGEST_COUNT = 10**8
LONGEST_S = 24 * 3600


@dataclass(frozen=True)
class CountedRow:
    room: Room
    started_at: datetime
    counts: dict[str, Any]
    facts: dict[str, Any]


@dataclass(frozen=True)
class Filed:
    tally: Tally
    change: str
    """One of "new", "changed" and "unchanged"."""


def import_counts(
    file: IO[bytes], rooms: QuerySet[Room], instrument_name: str, span: Span, date_order: str | None = None
) -> list[Filed]:
    """A row is known by its room and time, so importing a table again corrects it and adds nothing."""
    table, known = read_table(file, COLUMNS, date_order=date_order), rows.Rooms(rooms)
    counted = rows.each_or_none(table, lambda row: _read(row, known.of(row)), lambda one: [_key(one)], MOST_ROWS)
    key = hashlib.sha256(f"imported {folded(instrument_name)}".encode()).hexdigest()
    with trail.transaction():
        instrument = instrument_of(key, name=instrument_name, imported=True)
        filed = [_file(one, instrument, span) for one in counted.values()]
        if changed := [one.tally.procedure for one in filed if one.change != "unchanged"]:
            counts_changed.send(Procedure, procedures=changed)
        settling.rematch((one.room.pk, one.started_at) for one in counted.values())
    return filed


def outcome_of(filed: list[Filed]) -> Imported:
    """What an import made of each row, for a person to check."""
    procedures = settling.procedures().in_bulk([one.tally.procedure_id for one in filed])
    table = []
    for one in filed:
        tally, procedure = one.tally, procedures[one.tally.procedure_id]
        place = [one.change, str(procedure.room), procedure.local_start]
        counts = [tally.frames, tally.flagged_frames, round(tally.seconds, 2), tally.boxes, tally.events]
        table.append([*place, *counts, procedure.get_exclusion_display() or "Counts"])
    headings = ["Change", "Room", "Started", "Frames", "Flagged frames", "Seconds", "Boxes", "Events", "Standing"]
    return Imported(tell([one.change for one in filed]), headings, table)


def _key(row: CountedRow) -> str:
    return f"{row.room.pk} {row.started_at.isoformat()}"


def _read(row: Row, room: Room) -> CountedRow:
    counts = {name: row[name] for name in ("frames", "flagged_frames", "boxes", *EVENT_COLUMNS.values())}
    for name, count in counts.items():
        if (count or 0) > LARGEST_COUNT:
            raise ValidationError({name: f"{count} is too many for one procedure"})
    if row["flagged_frames"] > row["frames"]:
        raise ValidationError({"flagged_frames": f"{row['flagged_frames']} is more than the {row['frames']} frames"})
    if row["boxes"] is not None and row["boxes"] < row["flagged_frames"]:
        raise ValidationError({"boxes": "is fewer than flagged_frames, each of which has a box"})
    events = [row[name] for name in EVENT_COLUMNS.values() if row[name] is not None]
    if events != sorted(events, reverse=True):
        raise ValidationError({"events": "each longer class of events is part of the shorter, so it cannot be larger"})
    counts["seconds"] = row["frames"] / FPS if row["seconds"] is None else row["seconds"]
    if row["frames"] and not 0 < counts["seconds"] <= LONGEST_S:
        raise ValidationError({"seconds": "the procedure must last some time, and less than a day"})
    facts = {
        "polyp_free": {True: PolypFree.YES, False: PolypFree.NO}.get(row["polyp_free"]),
        "endoscopist": endoscopist_pseudonym(row["endoscopist"]) or None,
        "bowel_prep": rows.checked_bowel_prep(row["bowel_prep"]),
    }
    facts = {name: value for name, value in facts.items() if value is not None}
    return CountedRow(room, rows.start_of(row, room), counts, facts)


def _file(row: CountedRow, instrument: Instrument, span: Span) -> Filed:
    procedure = settling.procedures().filter(import_key=_key(row)).first()
    procedure = procedure or Procedure(import_key=_key(row), room=row.room, started_at=row.started_at)
    tally = Tally.objects.filter(procedure=procedure.pk or 0, instrument=instrument, span=span).first()
    tally = tally or Tally(instrument=instrument, span=span)
    before = model_to_dict(procedure), model_to_dict(tally)
    facts = dict(row.facts)
    # A table does not overrule a lesion or a correction that came to light since.
    overruled = procedure.polyp_free_basis not in ("", Basis.IMPORT) and facts.get("polyp_free") != PolypFree.NO
    if overruled or facts.get("polyp_free") == procedure.polyp_free:
        facts.pop("polyp_free", None)
    if "polyp_free" in facts:
        procedure.polyp_free_basis, procedure.polyp_free_by = Basis.IMPORT, current_actor().name
    procedure.by_hand = sorted({*procedure.by_hand, *facts})
    for record, values in ((procedure, facts), (tally, row.counts | {"current": True})):
        for name, value in values.items():
            setattr(record, name, value)
    if (model_to_dict(procedure), model_to_dict(tally)) == before:
        return Filed(tally, "unchanged")
    if span == Span.WHOLE or procedure.pk is None:
        procedure.duration_s = tally.seconds
        procedure.measured = Measured.YES if tally.frames else Measured.NOTHING
    settling.place(procedure)
    settling.save(procedure, "imported")
    for other in procedure.tallies.filter(span=span, current=True).exclude(instrument=instrument):
        other.current = False
        trail.save(other, "superseded")
    tally.procedure = procedure
    trail.save(tally, "imported")
    return Filed(tally, "changed" if before[1]["id"] else "new")
