"""What people say about procedures. Each use case takes all of its procedures or none, and needs a reason."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from audit import trail
from audit.context import because, current_actor
from surveillance.intake import settling
from surveillance.intake.clock import EARLIEST, FAST_CLOCK
from surveillance.intake.models import Basis, Examination, PartsDecision, PolypFree, Procedure, Video
from surveillance.intake.pseudonyms import endoscopist_pseudonym
from surveillance.intake.receiving import rebuild
from surveillance.registry.models import Room, SoftwareVersion
from surveillance.registry.records import refuse_retired

SHORTEST_PART_S = 1.0


def checked_time(room: Room, at: datetime) -> datetime:
    if EARLIEST.year <= at.year <= timezone.now().year + 1:
        at = room.site.localize(at).astimezone(UTC)
        if at <= timezone.now() + FAST_CLOCK:
            return at
    raise ValidationError(
        f"{at:%Y-%m-%d %H:%M} cannot be the time of a procedure: it is in the future or too long ago."
    )


def correct(procedures: Iterable[Procedure], reason: str, **values: Any) -> None:
    """Set any of the values that `_apply` names."""
    if not values:
        raise ValidationError("Choose something to change.")
    procedures = list(procedures)
    if len(procedures) > 1 and {"started_at", "examination"} & set(values):
        raise ValidationError("A start time or a worklist entry belongs to one procedure. Select one at a time.")
    with _correcting(reason):
        for chosen in procedures:
            procedure = settling.procedures().get(pk=chosen.pk)
            _apply(procedure, **values)
            settling.settle(procedure, "corrected")


def state_on_upload(video: Video, stated: dict[str, Any]) -> None:
    """What the uploader says fills in, and never overrules a finding that is already on record."""
    with _correcting("Stated on upload"):
        procedure = settling.procedures().get(video=video, start_s=0)
        if "started_at" in stated:
            correct([procedure], "Stated on upload", started_at=stated["started_at"])
            procedure.refresh_from_db()
        open_question = procedure.polyp_free == PolypFree.UNKNOWN and procedure.colonoscopy is not False
        if "polyp_free" in stated and open_question and not procedure.doubt:
            correct([procedure], "Stated on upload", polyp_free=stated["polyp_free"])


def mark_withdrawal(procedure: Procedure, start_s: float | None, end_s: float | None = None) -> None:
    """Seconds from the procedure's start. No start says that the withdrawal is not known."""
    with trail.transaction():
        procedure = _recorded(procedure)
        if start_s is None and end_s is not None:
            raise ValidationError({"start_s": "Say where the withdrawal starts."})
        if start_s is not None and not 0 <= start_s < procedure.duration_s:
            raise ValidationError({"start_s": f"It must lie in the procedure's {procedure.duration_s:.0f} seconds."})
        if start_s is not None and end_s is not None and not start_s < end_s <= procedure.duration_s + 1:
            raise ValidationError({"end_s": "It must lie after the start, and within the procedure."})
        procedure.withdrawal_start_s, procedure.withdrawal_end_s = start_s, end_s
        _pin(procedure, "withdrawal")
        settling.store(procedure, "withdrawal marked")


def mark_replay(procedure: Procedure, original: Procedure | None, version: SoftwareVersion | None, reason: str) -> None:
    """Say that it shows `original`'s video played through `version`; with neither, that it is no replay after all."""
    with _correcting(reason):
        procedure = settling.procedures().get(pk=procedure.pk)
        if original and version:
            _refuse_as_replay(procedure, Procedure.objects.get(pk=original.pk), version)
            procedure.by_hand = [name for name in procedure.by_hand if name != "examination"]
        elif original or version:
            raise ValidationError({"version" if original else "original": "A replay names its original and version."})
        procedure.replay_of, procedure.replay_version = original, version
        settling.settle(procedure, "marked as a replay" if original else "no longer a replay")


def note_lesion_marks(procedure: Procedure, marked: bool) -> None:
    """A marked lesion overrules any statement that there was none, except pathology's. Call inside a transaction."""
    procedure = settling.procedures().get(pk=procedure.pk)
    if procedure.lesion_marked == marked:
        return
    if procedure.replay_of_id:
        raise ValidationError(f"{procedure} is a replay. Mark the lesion on its original, {procedure.replay_of}.")
    if procedure.polyp_free != PolypFree.NO:
        if procedure.polyp_free_basis == Basis.PATHOLOGY:
            raise ValidationError(f"{procedure} has its finding from pathology, so only pathology can correct it.")
        procedure.by_hand = [name for name in procedure.by_hand if name != "polyp_free"]
    procedure.lesion_marked = marked
    settling.store(procedure, "lesion marked" if marked else "lesion marks removed")


def split(procedure: Procedure, at_s: float, reason: str) -> Procedure:
    """End a procedure `at_s` seconds in, and give the rest to a new one. What was said of the whole is dropped."""
    with _correcting(reason):
        first = _recorded(procedure)
        _refuse_if_marked(first)
        if first.replay_of_id:
            raise ValidationError(f"{first} is marked as a replay. Undo that, split it, and mark each part.")
        if not SHORTEST_PART_S <= at_s <= first.duration_s - SHORTEST_PART_S:
            raise ValidationError({"at_s": f"It must lie inside the procedure's {first.duration_s:.0f} seconds."})
        first.by_hand, first.one_patient = [name for name in first.by_hand if name == "started_at"], False
        second = Procedure(video=first.video, room=first.room, start_s=first.start_s + at_s, end_s=first.end_s)
        second.started_at = first.started_at and first.started_at + timedelta(seconds=at_s)
        second.by_hand, second.received_at = list(first.by_hand), first.received_at
        second.lesion_reported = first.lesion_reported
        first.end_s = second.start_s
        settling.settle(first, "split")
        settling.settle(second, f"split from procedure {first.pk}")
    return second


def decide_parts(procedures: Iterable[Procedure], decision: PartsDecision, reason: str) -> None:
    with _correcting(reason):
        for video in Video.objects.filter(procedures__in=list(procedures)).distinct():
            if video.parts_in_doubt or video.parts_decision:
                video.parts_decision = decision
                rebuild(video, "parts decided")


@contextmanager
def _correcting(reason: str) -> Iterator[None]:
    if not reason.strip():
        raise ValidationError({"reason": "Say why."})
    with trail.transaction(), because(reason):
        yield


def _refuse_as_replay(procedure: Procedure, original: Procedure, version: SoftwareVersion) -> None:
    _refuse_if_marked(procedure)
    if original == procedure:
        raise ValidationError({"original": "A procedure cannot be a replay of itself."})
    if original.replay_of_id:
        raise ValidationError({"original": f"{original} is itself a replay. Name {original.replay_of}."})
    if procedure.replays.exists():
        raise ValidationError(f"{procedure} is the original of other replays.")
    if twin := original.replays.filter(replay_version=version, set_aside=False).exclude(pk=procedure.pk).first():
        raise ValidationError(f"{twin} is already that replay. Set it aside first, if this one replaces it.")


def _refuse_if_marked(procedure: Procedure) -> None:
    if procedure.lesion_marked:
        raise ValidationError(f"{procedure} has lesions marked on its timeline. Remove them first.")


def _recorded(procedure: Procedure) -> Procedure:
    if procedure.video_id is None:
        raise ValidationError(f"{procedure} came as counts alone, so it has no timeline.")
    return settling.procedures().get(pk=procedure.pk)


def _pin(procedure: Procedure, name: str) -> None:
    procedure.by_hand = sorted({*procedure.by_hand, name})


def _apply(
    procedure: Procedure,
    *,
    follow_worklist: bool = False,
    room: Room | None = None,
    started_at: datetime | None = None,
    shift_minutes: float = 0,
    polyp_free: str | None = None,
    by_pathology: bool = False,
    endoscopist: str | None = None,
    one_patient: bool | None = None,
    set_aside: bool | None = None,
    **plain: Any,
) -> None:
    """`plain` is any of `colonoscopy`, `bowel_prep` and `examination`."""
    if follow_worklist:
        kept = ["started_at", *(["polyp_free"] if procedure.polyp_free_basis == Basis.PATHOLOGY else [])]
        procedure.by_hand = [name for name in procedure.by_hand if name in kept]
    if room and room != procedure.room:
        refuse_retired(room)
        procedure.room, procedure.by_hand = room, [name for name in procedure.by_hand if name != "examination"]
        if procedure.video:
            procedure.video.room = room
            trail.save(procedure.video, "corrected")
    if shift_minutes:
        if procedure.started_at is None:
            raise ValidationError(f"{procedure} has no time to shift. Enter its time.")
        started_at = (started_at or procedure.started_at) + timedelta(minutes=shift_minutes)
    if started_at:
        plain["started_at"] = checked_time(procedure.room, started_at)
    if endoscopist is not None:
        plain["endoscopist"] = endoscopist_pseudonym(endoscopist)
    if examination := plain.get("examination"):
        _refuse_foreign(procedure, examination)
        settling.yield_to_worklist(procedure, examination)
    if polyp_free and polyp_free != PolypFree.NO:
        _refuse_if_marked(procedure)
    from_pathology = procedure.polyp_free_basis == Basis.PATHOLOGY
    if polyp_free and from_pathology and not by_pathology:
        if polyp_free != procedure.polyp_free:
            raise ValidationError(f"{procedure} has its finding from pathology, so only pathology can correct it.")
    elif polyp_free:
        plain["polyp_free"] = PolypFree(polyp_free).value
        procedure.polyp_free_basis = Basis.PATHOLOGY if by_pathology else Basis.PERSON
        procedure.polyp_free_by = current_actor().name
    for name, value in plain.items():
        setattr(procedure, name, value)
        _pin(procedure, name)
    procedure.one_patient = procedure.one_patient if one_patient is None else one_patient
    procedure.set_aside = procedure.set_aside if set_aside is None else set_aside


def _refuse_foreign(procedure: Procedure, examination: Examination) -> None:
    if examination.room_id != procedure.room_id:
        raise ValidationError({"examination": "That entry is on another room's worklist."})
    rivals = examination.procedures.filter(video__isnull=procedure.video_id is None, set_aside=False)
    for rival in rivals.exclude(pk=procedure.pk):
        if "examination" in rival.by_hand:
            raise ValidationError({"examination": f"That entry was chosen for {rival}."})
