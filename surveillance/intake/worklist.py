"""Keeps the worklist: which examinations were colonoscopies with no lesion seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.forms import model_to_dict

from audit import trail
from surveillance.intake import settling
from surveillance.intake.models import Examination
from surveillance.intake.pseudonyms import endoscopist_pseudonym, folded, keyed_hash
from surveillance.intake.rows import checked_bowel_prep

MOST_ENTRIES = 5000
LONGEST_EXAMINATION = timedelta(hours=8)
FINDINGS = ("colonoscopy", "lesion_seen", "pathology_lesion")


@dataclass(frozen=True)
class Filed:
    examination: Examination
    change: str
    """One of "new", "changed" and "unchanged"."""


class EntryError(ValidationError):
    def __init__(self, index: int, error: ValidationError) -> None:
        super().__init__(error)
        self.index = index


def file_entries(entries: Sequence[dict[str, Any]]) -> list[Filed]:
    """Add or update examinations, all or none, and match them to recordings.

    An entry has `room` and an aware `started_at`, and may have `number`, the endoscopist's name, and the other fields
    of Examination. It updates the examination of that number, or else of that room and time. What it omits stays.
    """
    filed = []
    places: list[settling.Place] = []
    with trail.transaction():
        for index, entry in enumerate(entries):
            try:
                filed.append(_file(dict(entry), places))
            except ValidationError as error:
                raise EntryError(index, error) from None
        settling.rematch(places)
    return filed


def remove_examination(examination: Examination, reason: str) -> None:
    """For an entry that was cancelled or made in error."""
    if not reason.strip():
        raise ValidationError({"reason": "Say why."})
    with trail.transaction():
        for procedure in settling.procedures().filter(examination=examination):
            procedure.examination = None
            procedure.by_hand = [name for name in procedure.by_hand if name != "examination"]
            settling.store(procedure, "worklist entry removed")
        trail.delete(examination, reason=reason)
        settling.rematch([(examination.room_id, examination.started_at)])


def tell(changes: Sequence[str]) -> str:
    """Such as "3 new, 1 changed"."""
    counted = Counter(changes)
    return ", ".join(f"{counted[change]} {change}" for change in ("new", "changed", "unchanged") if counted[change])


def _file(values: dict[str, Any], places: list[settling.Place]) -> Filed:
    room = values["room"]
    if number := values.pop("number", None):
        values["reference"] = keyed_hash("examination", room.site_id, folded(number))
    if "endoscopist" in values:
        values["endoscopist"] = endoscopist_pseudonym(values["endoscopist"])
    if values.get("pathology_lesion") is None:
        values.pop("pathology_lesion", None)  # A later export that lacks the result does not withdraw it.
    examination = _existing(values) or Examination()
    before = model_to_dict(examination)
    for name, value in values.items():
        setattr(examination, name, value)
    _check(examination)
    if model_to_dict(examination) == before:
        return Filed(examination, "unchanged")
    trail.save(examination)
    places += [(room.pk, examination.started_at), (before["room"] or room.pk, before["started_at"])]
    for procedure in settling.procedures().filter(examination=examination):
        if any(before[name] != getattr(examination, name) for name in FINDINGS):
            settling.yield_to_worklist(procedure, examination)
        settling.store(procedure, "worklist entry changed")
    return Filed(examination, "changed" if before["id"] else "new")


def _existing(values: dict[str, Any]) -> Examination | None:
    reference = values.get("reference")
    by_number = Examination.objects.filter(reference=reference).first() if reference else None
    by_time = Examination.objects.filter(room=values["room"], started_at=values["started_at"]).first()
    if by_time and by_time != by_number and reference and (by_number or by_time.reference):
        raise ValidationError("another examination is already listed in that room at that time: remove it first")
    return by_number or by_time


def _check(examination: Examination) -> None:
    start, end = examination.started_at, examination.ended_at
    checked_bowel_prep(examination.bowel_prep)
    if end and not start <= end <= start + LONGEST_EXAMINATION:
        raise ValidationError("it must end after it starts, and within 8 hours")
    withdrawal = [at for at in (examination.withdrawal_started_at, examination.withdrawal_ended_at) if at]
    times = [start, *withdrawal, end or start + LONGEST_EXAMINATION]
    if times != sorted(times):
        raise ValidationError("the withdrawal must start and then end within the examination")
