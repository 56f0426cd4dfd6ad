"""How a worklist entry is shown: in the list, on its page and in an import's preview."""

from datetime import datetime

from surveillance.intake.models import Examination
from surveillance.pages.lists import Column


def finding_of(entry: Examination) -> str:
    if not entry.colonoscopy:
        return "Not a colonoscopy"
    if entry.pathology_lesion:
        return "Lesion in pathology"
    return {True: "Lesion seen", False: "No lesion seen", None: "Unknown"}[entry.lesion_seen]


def _clock(entry: Examination, at: datetime | None) -> str:
    return f"{at.astimezone(entry.room.site.zone):%H:%M:%S}".removesuffix(":00") if at else ""


def _withdrawal(entry: Examination) -> str:
    start, end = _clock(entry, entry.withdrawal_started_at), _clock(entry, entry.withdrawal_ended_at)
    return start and f"{start} to {end or 'the end'}"


FACTS = [
    Column("Room", "room"),
    Column("Started", lambda one: one.started_at.astimezone(one.room.site.zone)),
    Column("Ended", lambda one: _clock(one, one.ended_at)),
    Column("Finding", finding_of),
    Column("Endoscopist", "endoscopist"),
    Column("Bowel prep", "bowel_prep", numeric=True),
    Column("Withdrawal", _withdrawal),
    Column("Matched to", lambda one: list(one.procedures.all())),
]
