"""Takes one file in, from a source or an upload, and finds its place in a video."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from audit import trail
from audit.hashing import sha256_of
from inference.errors import InputError
from inference.video.naming import RecorderName, read_name
from inference.video.parts import Piece, assemble
from surveillance.intake import settling, store
from surveillance.intake.clock import start_of
from surveillance.intake.decoder import Decoder, DecoderError
from surveillance.intake.models import Arrival, Outcome, PartsDecision, Procedure, Recording, Source, Video
from surveillance.intake.pseudonyms import keyed_hash
from surveillance.registry.models import Room

PROBE_LIMIT_S = 120
STUB_BYTES = 4096
# Files of one name whose own times lie further apart are from different days' lists.
ONE_SESSION = timedelta(hours=8)


@dataclass(frozen=True)
class Origin:
    room: Room
    source: Source | None = None
    uploader_id: int | None = None

    def key_of(self, name: str) -> str:
        return keyed_hash(self.source.pk, name) if self.source else keyed_hash(self.room.pk, self.uploader_id, name)


@dataclass(frozen=True)
class Receipt:
    outcome: Outcome
    recording: Recording | None = None


def receive(
    content: Path,
    relative_path: str,
    origin: Origin,
    decoder: Decoder,
    modified_ns: int = 0,
    when_taken: Callable[[Video], None] | None = None,
) -> Receipt:
    """`content` is a scratch copy of ours. Whatever it holds, the outcome is on record afterwards.

    What `when_taken` does commits with it, since a second try after a crash would be only a copy.
    """
    name, path_key = read_name(relative_path), origin.key_of(relative_path)
    fresh = _describe(content, name, origin, decoder)
    fresh.path_key = path_key
    seen = Recording.objects.filter(arrivals__path_key=path_key, path_key=path_key, replaced=False).first()
    grown = seen if seen and seen.sha256 != fresh.sha256 and _has_grown(seen, fresh, content, origin) else None
    same_content = Recording.objects.filter(sha256=fresh.sha256, stub=False)
    if not fresh.stub and not same_content.exists():
        store.keep(content, fresh.sha256)
    with trail.transaction():
        arrival = Arrival.objects.filter(path_key=path_key).first() or Arrival(path_key=path_key, source=origin.source)
        earlier, series_key = arrival.recording, origin.key_of(name.series)
        recording = earlier if earlier and earlier.sha256 == fresh.sha256 else same_content.first() or fresh
        changed = []
        if earlier and earlier == grown:
            _replace(earlier)
            changed.append(earlier.video)
        elif earlier and earlier != recording:
            # The recorder is using the name again, for another examination.
            Arrival.objects.filter(series_key=series_key, recording__video=earlier.video_id).update(series_key="")
        if recording is fresh:
            changed = changed or [_video_of_series(series_key, fresh, origin)]
            _add(fresh, changed[0])
        for video in changed:
            rebuild(video)
        if when_taken and recording is fresh:
            when_taken(fresh.video)
        arrival.outcome = Outcome.TAKEN if recording.path_key == path_key else Outcome.COPY
        arrival.recording, arrival.series_key = recording, series_key
        arrival.size, arrival.modified_ns = fresh.size, modified_ns
        arrival.save()
    store.note_of(fresh.sha256).unlink(missing_ok=True)
    store.remove_erased_files()
    return Receipt(Outcome.TAKEN if recording is fresh else Outcome.COPY, recording)


def rebuild(video: Video, action: str = "") -> None:
    """Put a video together from its recordings, and bring its procedures into line."""
    recordings = video.recordings.filter(replaced=False).in_bulk()
    parts, in_doubt = [], False
    if recordings:
        assembly = assemble(
            map(_piece, recordings.values()), unsure_are_parts=video.parts_decision == PartsDecision.ALL
        )
        parts = [recordings[piece.key] for piece in assembly.parts]
        in_doubt = (assembly.missing or bool(assembly.unsure)) and not video.parts_decision
    for recording in recordings.values():
        position = parts.index(recording) if recording in parts else None
        if position != recording.position:
            recording.position = position
            trail.save(recording, "placed in its video")
    key = hashlib.sha256(" ".join(part.sha256 for part in parts).encode()).hexdigest() if parts else ""
    if key != video.key:
        video.key, video.duration_s = key, sum(part.duration_s or 0 for part in parts)
    video.started_at = parts[0].started_at if parts else None
    video.damage = next((part.damage for part in parts if part.damage), "")
    video.parts_in_doubt = in_doubt
    _save(video, action)


def note_true_length(video_id: int, duration_s: float) -> None:
    """Headers can be wrong about a video's length, which only decoding shows."""
    video = Video.objects.get(pk=video_id)
    if abs(video.duration_s - duration_s) > 0.1:
        video.duration_s = duration_s
        _save(video, "length measured")


def _save(video: Video, action: str) -> None:
    trail.save(video, action)
    shown = list(video.procedures.values_list("pk", flat=True))
    for pk in shown:
        settling.settle(settling.procedures().get(pk=pk))
    if not shown:
        settling.settle(Procedure(video=video, room_id=video.room_id))


def _describe(content: Path, name: RecorderName, origin: Origin, decoder: Decoder) -> Recording:
    from inference.video.container import probe

    with content.open("rb") as file:
        size, sha256 = content.stat().st_size, sha256_of(file)
    recording = Recording(sha256=sha256, size=size, number=name.part, middle_sha256=store.middle_sha256(content, size))
    created_at = None
    try:
        found = decoder.call(probe, content, limit_s=PROBE_LIMIT_S)
    except InputError as error:
        recording.damage = error.cause
    except DecoderError:
        pass  # The fault may be the server's and not the file's. The analysis finds out, with attempts to spare.
    else:
        recording.duration_s, recording.width, recording.height = found.duration_s, found.width, found.height
        recording.codec, created_at = found.codec, found.created_at
    recording.stub = bool(recording.damage) and size < STUB_BYTES
    recording.stored = not recording.stub
    clock_ahead = timedelta(seconds=origin.source.clock_ahead_s if origin.source else 0)
    if start := start_of(created_at, name.stamp, origin.room.site.zone, clock_ahead, timezone.now()):
        recording.started_at, recording.timed_by_container = start.at, start.from_container
    return recording


def _has_grown(earlier: Recording, fresh: Recording, content: Path, origin: Origin) -> bool:
    """Whether new content under an old name is the same recording, written further or repaired."""
    if fresh.size >= earlier.size and store.middle_sha256(content, earlier.size) == earlier.middle_sha256:
        return True
    if earlier.started_at and fresh.started_at and earlier.timed_by_container == fresh.timed_by_container:
        # A shorter rewrite never displaces what we hold: it waits in the inbox as an overlap.
        return earlier.started_at == fresh.started_at and (fresh.duration_s or 0) >= (earlier.duration_s or 0)
    return bool(earlier.damage and origin.source)


def _video_of_series(series_key: str, fresh: Recording, origin: Origin) -> Video:
    for video in Video.objects.filter(recordings__arrivals__series_key=series_key).distinct().order_by("-id"):
        taken = video.recordings.filter(number=fresh.number, replaced=False).exists()
        apart = abs(fresh.started_at - video.started_at) if fresh.started_at and video.started_at else timedelta()
        if not taken and apart <= ONE_SESSION:
            return video
    video = Video(room=origin.room, source=origin.source)
    trail.save(video)
    return video


def _add(recording: Recording, video: Video) -> None:
    recording.video = video
    if video.erased_at:
        recording.erased_at = timezone.now()
    if video.parts_decision and not video.recordings.filter(number=recording.number).exists():
        video.parts_decision = ""  # Nobody has decided about this file.
        trail.save(video)
    trail.save(recording, "received")


def _replace(recording: Recording) -> None:
    recording.replaced, recording.position = True, None
    recording.erased_at = recording.erased_at or timezone.now()
    trail.save(recording, "replaced by a longer file")


def _piece(recording: Recording) -> Piece:
    started_at = recording.started_at if recording.timed_by_container else None
    return Piece(recording.pk, recording.number, recording.size, recording.duration_s, started_at)
