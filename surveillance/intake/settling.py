"""Derives procedures' facts from their videos, the worklist and the deployments.

Everything is worked out afresh from what is on record, so the order in which things arrived makes no difference.
Call these inside `trail.transaction()`.
"""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.forms import model_to_dict

from audit import trail
from surveillance.intake.matching import Listed, Recorded, match, overlap_each_other
from surveillance.intake.models import Basis, Doubt, Examination, PolypFree, Procedure
from surveillance.intake.signals import procedure_changed
from surveillance.intake.standing import exclusion_of
from surveillance.registry.models import Deployment
from surveillance.registry.signals import DeploymentChange, Effect

# No change reaches further along a room's day than this.
REACH = timedelta(hours=12)

Place = tuple[int, datetime | None]


def procedures() -> QuerySet[Procedure]:
    return Procedure.objects.select_related("video__source", "examination", "room__site")


def settle(procedure: Procedure, action: str = "") -> None:
    """Save a new or changed procedure, and match its old and new neighbourhoods to the worklist again."""
    places: list[Place] = list(Procedure.objects.filter(pk=procedure.pk).values_list("room_id", "started_at"))
    place(procedure)
    store(procedure, action)
    rematch([*places, (procedure.room_id, procedure.started_at)])
    procedure.refresh_from_db()


def place(procedure: Procedure) -> None:
    """Work out its length, its time and so its deployment."""
    if video := procedure.video:
        procedure.duration_s = max(0.0, min(procedure.end_s or math.inf, video.duration_s) - procedure.start_s)
        if "started_at" not in procedure.by_hand:
            procedure.started_at = video.started_at and video.started_at + timedelta(seconds=procedure.start_s)
    in_room = Deployment.objects.filter(room=procedure.room_id)
    live_at = None if procedure.replay_of_id else procedure.started_at
    procedure.deployment = in_room.at(live_at).first() if live_at else None
    if not _takes_part(procedure):
        procedure.doubt = ""
        if "examination" not in procedure.by_hand:
            procedure.examination = None


def save(procedure: Procedure, action: str = "") -> None:
    """Tells no other application: for a caller that tells them of many at once."""
    _take_facts(procedure)
    trail.save(procedure, action)


def store(procedure: Procedure, action: str = "") -> None:
    save(procedure, action)
    procedure_changed.send(Procedure, procedure=procedure)


def note_measurement(procedure: Procedure, measured: str, break_s: float | None = None) -> None:
    if (procedure.measured, procedure.break_s) != (measured, break_s):
        procedure.measured, procedure.break_s = measured, break_s
        procedure.exclusion = exclusion_of(procedure)
        trail.save(procedure, "measurement changed")


def rematch(places: Iterable[Place]) -> None:
    """Match the procedures round these rooms and times to the worklist."""
    stretches: list[tuple[int, datetime, datetime]] = []
    for room_id, at in sorted({(room_id, at) for room_id, at in places if at}):
        if stretches and stretches[-1][0] == room_id and at - stretches[-1][1] <= 2 * REACH:
            stretches[-1] = (room_id, stretches[-1][1], at)
        else:
            stretches.append((room_id, at, at))
    for stretch in stretches:
        _rematch(*stretch)


def follow_deployments(change: DeploymentChange, **kwargs: Any) -> None:
    """Move procedures to the deployment that their room and time now belong to."""
    moving = procedures().filter(change.covers()).select_related("deployment__version__product", "deployment__unit")
    for procedure in moving.order_by("started_at"):
        before = procedure.deployment
        place(procedure)
        if procedure.deployment != before:
            detail = f"from {_version(before)} to {_version(procedure.deployment)}"
        elif before in change.deployments:
            detail = f"now {before}"
        else:
            continue
        store(procedure, "moved to another deployment")
        label = f"{procedure}, {procedure.local_start:%Y-%m-%d %H:%M}"
        change.effects.append(Effect("Procedures that move", label, procedure.get_absolute_url(), detail))


def _version(deployment: Deployment | None) -> str:
    return f"{deployment.version} on unit {deployment.unit.serial_number}" if deployment else "no known version"


def _takes_part(procedure: Procedure) -> bool:
    video, apart = procedure.video, procedure.set_aside or procedure.replay_of_id
    return bool(procedure.started_at) and not apart and not (video and (video.damage or not video.key))


def _rematch(room_id: int, first: datetime, last: datetime) -> None:
    around = Q(room=room_id, started_at__range=(first - 2 * REACH, last + 2 * REACH))
    worklist = Examination.objects.filter(around).in_bulk()
    nearby = list(procedures().filter(around).order_by("id"))
    before = {procedure.pk: model_to_dict(procedure) for procedure in nearby}
    # Counts imported for an examination are no rival to its recording.
    for recorded in (True, False):
        _pair([one for one in nearby if bool(one.video) == recorded and _takes_part(one)], worklist)
    for procedure in nearby:
        _take_facts(procedure)
        in_reach = procedure.started_at and first - REACH <= procedure.started_at <= last + REACH
        if in_reach and model_to_dict(procedure) != before[procedure.pk]:
            store(procedure, "matched to the worklist")


def _pair(group: Sequence[Procedure], worklist: dict[int, Examination]) -> None:
    times = {one.pk: Recorded(one.pk, one.started_at, one.ended_at) for one in group if one.started_at and one.ended_at}
    kept: list[Procedure] = []
    doubted = {one.pk for one in group if one.doubt == Doubt.AMBIGUOUS}
    # Of two that overlap, the longer is the likelier original.
    for procedure in sorted(group, key=lambda one: -round(one.duration_s)):
        rivals = (times[one.pk] for one in kept if procedure.video and not procedure.one_patient)
        overlaps = any(overlap_each_other(times[procedure.pk], rival) for rival in rivals)
        procedure.doubt = Doubt.OVERLAPS if overlaps else ""
        if not overlaps:
            kept.append(procedure)
        elif "examination" not in procedure.by_hand:
            procedure.examination = None
    chosen = {one.examination_id for one in group if "examination" in one.by_hand}
    free = [one for one in kept if "examination" not in one.by_hand]
    listed = [Listed(pk, one.started_at, one.ended_at) for pk, one in worklist.items() if pk not in chosen]
    matches = match([times[one.pk] for one in free], listed)
    for procedure in free:
        found = matches[procedure.pk]
        examination = worklist[found.examination] if found.examination else None
        if found.spans_patients and procedure.video and not procedure.one_patient:
            procedure.doubt, examination = Doubt.SPANS_PATIENTS, None
        elif (found.spans_patients or found.ambiguous) and not examination:
            procedure.doubt = Doubt.AMBIGUOUS
            for candidate in () if procedure.pk in doubted else found.candidates:
                yield_to_worklist(procedure, worklist[candidate])
        if examination and examination != procedure.examination:
            yield_to_worklist(procedure, examination)
        procedure.examination = examination


def yield_to_worklist(procedure: Procedure, examination: Examination) -> None:
    """News of a lesion outweighs an earlier statement that there was none. A later statement can overrule it."""
    by_pathology = procedure.polyp_free_basis == Basis.PATHOLOGY
    contradicts = examination.pathology_lesion or (examination.lesion_seen and not by_pathology)
    if procedure.polyp_free == PolypFree.YES and (contradicts or not examination.colonoscopy):
        procedure.by_hand = [name for name in procedure.by_hand if name not in ("polyp_free", "colonoscopy")]


def _take_facts(procedure: Procedure) -> None:
    listed, by_hand = procedure.examination, procedure.by_hand
    if "polyp_free" not in by_hand:
        procedure.polyp_free, procedure.polyp_free_basis = _finding(procedure)
        procedure.polyp_free_by = ""
    if "colonoscopy" not in by_hand:
        procedure.colonoscopy = listed.colonoscopy if listed else (procedure.polyp_free == PolypFree.YES or None)
    if "endoscopist" not in by_hand:
        procedure.endoscopist = listed.endoscopist if listed else ""
    if "bowel_prep" not in by_hand:
        procedure.bowel_prep = listed.bowel_prep if listed else None
    if "withdrawal" not in by_hand:
        procedure.withdrawal_start_s, procedure.withdrawal_end_s = _withdrawal(procedure)
    procedure.exclusion = exclusion_of(procedure)


def _finding(procedure: Procedure) -> tuple[str, str]:
    listed, source = procedure.examination, procedure.video.source if procedure.video else None
    if procedure.replay_of_id:
        return PolypFree.UNKNOWN, ""  # Its original's finding holds for it.
    if listed and listed.pathology_lesion:
        return PolypFree.NO, Basis.PATHOLOGY
    if procedure.lesion_marked:
        return PolypFree.NO, Basis.MARKS
    if listed and listed.lesion_seen is not None:
        return PolypFree.NO if listed.lesion_seen else PolypFree.YES, Basis.WORKLIST
    if source and source.polyp_free_only:
        return PolypFree.YES, Basis.SOURCE
    return PolypFree.UNKNOWN, ""


def _withdrawal(procedure: Procedure) -> tuple[float | None, float | None]:
    """The worklist's window on the procedure's own timeline; none unless the recording shows its start."""
    listed = procedure.examination
    if not (listed and listed.withdrawal_started_at and procedure.started_at and procedure.video):
        return None, None
    start_s = (listed.withdrawal_started_at - procedure.started_at).total_seconds()
    ended_at = listed.withdrawal_ended_at or listed.ended_at
    end_s = (ended_at - procedure.started_at).total_seconds() if ended_at else procedure.duration_s
    # Worklists keep time to the minute.
    if not -60 < start_s < procedure.duration_s or end_s <= 0:
        return None, None
    return max(0.0, start_s), end_s if end_s < procedure.duration_s else None
