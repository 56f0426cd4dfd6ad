"""Scans a source's folder. It only ever reads there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from django.db.models import QuerySet
from django.utils import timezone

from audit import trail
from inference.video.naming import read_name, recording_order
from surveillance.intake import store
from surveillance.intake.decoder import Decoder
from surveillance.intake.models import Arrival, Outcome, Source, Trouble
from surveillance.intake.receiving import Origin, receive
from surveillance.intake.sources import note_trouble

# A scan that dies is taken over after this time. One that is merely slow then runs twice, which does no harm.
LEASE = timedelta(minutes=10)
# A recorder may keep a finished file locked for a while.
BUSY_FOR = timedelta(hours=1)


@dataclass(frozen=True)
class Sighting:
    size: int
    modified_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Sighting":
        return cls(status.st_size, status.st_mtime_ns)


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
    root, origin = Path(source.folder), Origin(source.room, source)
    unlisted: list[str] = []
    files = dict(_walk(source.folder, "", unlisted))
    if "" in unlisted:
        return 0, Trouble.UNREACHABLE
    waiting = _note_sightings(source, origin, files)
    settled_by = timezone.now() - timedelta(seconds=source.settle_s)
    # No part is taken while another is being written, or half a procedure would count in the meantime.
    unsettled = {read_name(path).series for path, arrival in waiting.items() if arrival.still_since > settled_by}
    taken, trouble = 0, Trouble.UNREADABLE if unlisted else ""
    with Decoder() as decoder:
        for path in sorted(waiting, key=recording_order):
            if read_name(path).series in unsettled:
                continue
            if files[path].size > store.room_bytes():
                return taken, Trouble.DISK_FULL
            Source.objects.filter(pk=source.pk).update(scanning_until=timezone.now() + LEASE)
            with store.scratch_file() as content:
                if _copy(root / path, content, files[path]):
                    if receive(content, path, origin, decoder, files[path].modified_ns).outcome == Outcome.TAKEN:
                        taken += 1
                        Source.objects.filter(pk=source.pk).update(last_file_at=timezone.now())
                    continue
            unsettled.add(read_name(path).series)
            if waiting[path].still_since < settled_by - BUSY_FOR:
                trouble = Trouble.UNREADABLE
    return taken, trouble


def _walk(folder: str, prefix: str, unlisted: list[str]) -> Iterator[tuple[str, Sighting]]:
    """Links are not followed, so a scan stays inside its folder. Errors are not passed on: they quote paths."""
    from inference.video.container import VIDEO_SUFFIXES

    try:
        with os.scandir(folder) as listing:
            entries = [
                entry for entry in listing if not entry.name.startswith((".", "$")) and entry.name != "lost+found"
            ]
    except OSError:
        unlisted.append(prefix)
        return
    for entry in entries:
        with suppress(OSError):  # It went away since the listing.
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path, f"{prefix}{entry.name}/", unlisted)
            elif entry.is_file(follow_symlinks=False) and "." + entry.name.rpartition(".")[2].lower() in VIDEO_SUFFIXES:
                yield prefix + entry.name, Sighting.of(entry.stat())


def _note_sightings(source: Source, origin: Origin, files: dict[str, Sighting]) -> dict[str, Arrival]:
    """The files still to be taken. Stillness is timed on our clock, since a share's can be anything."""
    rows = source.arrivals.values_list("path_key", "size", "modified_ns", "outcome")
    known = {key: (Sighting(size, modified_ns), outcome) for key, size, modified_ns, outcome in rows}
    paths, changed = {}, []
    for path, sighting in files.items():
        key = origin.key_of(path)
        paths[key] = path
        if known.get(key, (None,))[0] != sighting:
            outcome = Outcome.SECOND_CHANNEL if read_name(path).second_channel else Outcome.WAITING
            changed.append(Arrival(source=source, path_key=key, outcome=outcome, **vars(sighting)))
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


def _copy(path: Path, content: Path, sighting: Sighting) -> bool:
    """False where the file is busy, or was written to since it was seen. The next scan tries again."""
    try:
        shutil.copyfile(path, content)
        return Sighting.of(path.stat()) == sighting and content.stat().st_size == sighting.size
    except OSError:
        return False


def _silence(source: Source) -> str:
    source.refresh_from_db()
    quiet_for = timezone.now() - (source.last_file_at or source.added_at)
    return (
        Trouble.SILENT if source.silent_after_hours and quiet_for > timedelta(hours=source.silent_after_hours) else ""
    )
