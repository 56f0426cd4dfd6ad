"""How long our copy of a video is kept. Results, hashes and history outlive it."""

from datetime import datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from audit import trail
from audit.context import because
from surveillance.intake import settling, store
from surveillance.intake.models import Exclusion, Hold, HoldKind, Procedure, StoragePolicy, Video

# These count, or will with no help from anyone, or are one side of a paired comparison.
KEPT_IN_FULL = ("", Exclusion.PENDING, Exclusion.REPLAY)


def set_policy(**values: Any) -> StoragePolicy:
    with trail.transaction():
        policy = StoragePolicy.current()
        for name, value in values.items():
            setattr(policy, name, value)
        policy.full_clean()
        trail.save(policy)
    return policy


def place_hold(procedure: Procedure, kind: HoldKind, reason: str) -> Hold:
    with trail.transaction():
        if not Video.objects.filter(pk=procedure.video_id or 0, erased_at=None).exists():
            raise ValidationError(f"{procedure} has no video to hold.")
        hold = Hold(procedure=procedure, kind=kind, reason=reason)
        hold.clean_fields(exclude=["procedure"])
        trail.save(hold, "placed", reason=reason)
    return hold


def release_hold(hold: Hold, reason: str = "") -> None:
    hold.released_at = hold.released_at or timezone.now()
    trail.save(hold, "released", reason=reason)


def purge_date(video: Video) -> datetime:
    policy = StoragePolicy.current()
    counts = video.procedures.filter(exclusion__in=KEPT_IN_FULL).exists()
    return video.received_at + timedelta(days=policy.keep_days if counts else policy.keep_excluded_days)


def purge_expired() -> int:
    purged = 0
    for pk in list(_expired().values_list("pk", flat=True)):
        with trail.transaction(), because("Its retention time is over"):
            if video := _expired().filter(pk=pk).first():  # It may have been held since.
                _erase(video, "purged")
                purged += 1
    store.remove_erased_files()
    return purged


def opt_out(procedure: Procedure) -> None:
    """Erase the video now, held or not. Its pictures go with it."""
    if procedure.video_id is None:
        raise ValidationError(f"{procedure} came as counts alone, so there is no video to erase.")
    with trail.transaction(), because("The patient opted out"):
        video = Video.objects.get(pk=procedure.video_id)
        video.opted_out = True
        _erase(video, "erased")
    store.remove_erased_files()


def _expired() -> QuerySet[Video]:
    policy, now = StoragePolicy.current(), timezone.now()
    held = Hold.objects.filter(procedure__video=OuterRef("pk"), released_at=None)
    counting = Procedure.objects.filter(video=OuterRef("pk"), exclusion__in=KEPT_IN_FULL)
    old = Video.objects.filter(~Exists(held), erased_at=None)
    return old.filter(received_at__lt=now - timedelta(days=policy.keep_days)) | old.filter(
        ~Exists(counting), received_at__lt=now - timedelta(days=policy.keep_excluded_days)
    )


def _erase(video: Video, action: str) -> None:
    video.erased_at = video.erased_at or timezone.now()
    trail.save(video, action)
    for recording in video.recordings.filter(erased_at=None):
        recording.erased_at = video.erased_at
        trail.save(recording, action)
    for procedure in settling.procedures().filter(video=video):
        settling.store(procedure, "video erased")
