"""Scans a source's folder. It only ever reads there."""

import logging
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import OperationalError
from django.db.models import QuerySet
from django.utils import timezone

from audit import trail
from audit.buckets import Place
from inference.video.naming import read_name, recording_order
from surveillance.intake import folders, store
from surveillance.intake.decoder import Decoder
from surveillance.intake.folders import Sighting
from surveillance.intake.models import Arrival, Outcome, Source, Trouble
from surveillance.intake.receiving import Origin, receive
from surveillance.intake.sources import note_trouble

log = logging.getLogger(__name__)

# A scan that dies is taken over after this time. One that is merely slow then runs twice, which does no harm.
LEASE = timedelta(minutes=10)
# A recorder may keep a finished file locked for a while.
BUSY_FOR = timedelta(hours=1)


def due_sources() -> QuerySet[Source]:
    now = timezone.now()
    return Source.objects.filter(retired=False, next_scan_at__lte=now, scanning_until__lte=now)


def scan_source(source: Source) -> int:
    """Take in every file that has held still, and give their number. Does nothing while another scan runs."""
    row, now = Source.objects.filter(pk=source.pk), timezone.now()
    if not row.filter(retired=False, scanning_until__lte=now).update(scanning_until=now + LEASE):
        return 0
    try:
        source.refresh_from_db()
        taken, trouble = _scan(source)
        note_trouble(source, trouble or _silence(source))
    finally:
        now = timezone.now()
        wait = timedelta(minutes=source.scan_every_minutes)
        if source.arrivals.filter(outcome=Outcome.WAITING, still_since__gt=now - wait).exists():
            wait = min(wait, timedelta(seconds=source.settle_s))
        row.update(scanning_until=now, scanned_at=now, next_scan_at=now + wait)
    return taken


def _scan(source: Source) -> tuple[int, str]:
    try:
        root, origin = folders.allowed_folder(source.folder), Origin(source.room, source)
        files, all_listed = folders.list_videos(root)
    except (OSError, ValidationError):
        return 0, Trouble.UNREACHABLE
    waiting = _note_sightings(source, origin, files)
    settled_by = timezone.now() - timedelta(seconds=source.settle_s)
    # No part is taken while another is being written, or half a procedure would count in the meantime.
    unsettled = {read_name(path).series for path, arrival in waiting.items() if arrival.still_since > settled_by}
    taken, trouble = 0, "" if all_listed else Trouble.UNREADABLE
    with Decoder() as decoder:
        for path in sorted(waiting, key=recording_order):
            if read_name(path).series in unsettled:
                continue
            if files[path].size > store.room_bytes():
                return taken, Trouble.DISK_FULL
            Source.objects.filter(pk=source.pk).update(scanning_until=timezone.now() + LEASE)
            outcome = _take(root, path, files[path], origin, decoder)
            if outcome == Outcome.TAKEN:
                taken += 1
                Source.objects.filter(pk=source.pk).update(last_file_at=timezone.now())
            elif outcome == Outcome.WAITING:
                unsettled.add(read_name(path).series)
                if waiting[path].still_since < settled_by - BUSY_FOR:
                    trouble = Trouble.UNREADABLE
    return taken, trouble


def _take(root: Place, path: str, sighting: Sighting, origin: Origin, decoder: Decoder) -> Outcome:
    with store.scratch_file() as content:
        if not folders.copy_unchanged(root / path, content, sighting):
            return Outcome.WAITING
        try:
            return receive(content, path, origin, decoder, sighting.modified_ns).outcome
        except (OSError, OperationalError):
            raise  # The fault is this server's, and the next file would meet it too.
        except Exception:  # One file must not keep out all that come after it.
            log.exception("a file could not be taken in")
            return Outcome.WAITING


def _note_sightings(source: Source, origin: Origin, files: dict[str, Sighting]) -> dict[str, Arrival]:
    """The files still to be taken. Stillness is timed on our clock, since a share's can be anything."""
    rows = source.arrivals.values_list("path_key", "size", "modified_ns")
    known = {key: (size, modified_ns) for key, size, modified_ns in rows}
    paths, changed = {}, []
    for path, sighting in files.items():
        key = origin.key_of(path)
        paths[key] = path
        if known.get(key) != sighting:
            outcome = Outcome.SECOND_CHANNEL if read_name(path).second_channel else Outcome.WAITING
            changed.append(Arrival(source=source, path_key=key, outcome=outcome, **sighting._asdict()))
    if changed:
        fields = ["size", "modified_ns", "outcome", "still_since"]
        with trail.transaction():
            Arrival.objects.bulk_create(
                changed, update_conflicts=True, unique_fields=["path_key"], update_fields=fields
            )
    waiting = {}
    for arrival in source.arrivals.filter(outcome=Outcome.WAITING):
        if arrival.path_key in paths:
            waiting[paths[arrival.path_key]] = arrival
        elif arrival.recording_id is None:
            arrival.delete()
    return waiting


def _silence(source: Source) -> str:
    source.refresh_from_db()
    quiet_for = timezone.now() - (source.last_file_at or source.added_at)
    return (
        Trouble.SILENT if source.silent_after_hours and quiet_for > timedelta(hours=source.silent_after_hours) else ""
    )
