"""Pictures and clips, cropped to the endoscopic picture. Each is cut once, kept in storage, and goes with its video."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone

from audit import trail
from inference import events
from inference.errors import InputError
from inference.measurement import FPS
from inference.summary import frames_of_span
from surveillance.analyses.models import Analysis, Event, Excerpt, Job
from surveillance.analyses.results import measurement_of
from surveillance.intake import store
from surveillance.intake.models import Procedure, Video

# A picture's frame, or a clip's first and last.
Frames = tuple[int] | tuple[int, int]
LONGEST_WRITE = timedelta(hours=1)


class Unavailable(Http404):
    """The video is erased, changed or unreadable, or has no such frame."""


def current_analysis(procedure: Procedure) -> Analysis | None:
    job = Job.objects.filter(video=procedure.video_id or 0).select_related("analysis__instrument").first()
    return job.analysis if job else None


def events_of(procedure: Procedure, analysis: Analysis | None) -> QuerySet[Event]:
    if analysis is None:
        return Event.objects.none()
    frames = frames_of_span(analysis.frames, procedure.start_s, procedure.end_s)
    return analysis.events.filter(last_frame__gte=frames.start, first_frame__lt=frames.stop)


def picture_of(analysis: Analysis, frame: int) -> bytes:
    """A JPEG."""
    return _kept_or_cut(analysis, (frame,))


def clip_of(analysis: Analysis, first_frame: int, last_frame: int) -> bytes:
    """An MP4, with a second more on either side."""
    return _kept_or_cut(analysis, (first_frame, last_frame))


def prepare(analysis: Analysis, *, pictures: Iterable[int] = (), clips: Iterable[tuple[int, int]] = ()) -> None:
    """Cuts these ahead of their viewing. What cannot be cut shows when it is asked for."""
    wanted: set[Frames] = {*((frame,) for frame in pictures), *clips}
    kept = set(analysis.excerpts.filter(whole=True).values_list("frames", flat=True))
    if missing := [frames for frames in sorted(wanted) if _label(frames) not in kept]:
        with suppress(Unavailable):
            keep(analysis, _cut(analysis, missing))


def keep(analysis: Analysis, contents: Mapping[Frames, bytes]) -> None:
    """The row comes before its file, so that no crash leaves a patient's picture that erasure does not know of."""
    for frames, content in contents.items():
        name = f"{_folder(analysis.video_id)}/{uuid4().hex}"
        excerpt = Excerpt.objects.create(analysis=analysis, frames=_label(frames), name=name)
        default_storage.save(excerpt.name, ContentFile(content))
        Excerpt.objects.filter(pk=excerpt.pk).update(whole=True)
    if contents and Video.objects.filter(pk=analysis.video_id).exclude(erased_at=None).exists():
        erase(analysis.video_id)


def erase(video_id: int) -> None:
    """All in the video's folder: a restored backup can hold a file that is younger than its tables."""
    rows = Excerpt.objects.filter(analysis__video=video_id)
    # The row of a file that may still be being written stays, so that the sweep looks once more.
    settled = list(
        rows.filter(Q(whole=True) | Q(made_at__lt=timezone.now() - LONGEST_WRITE)).values_list("pk", flat=True)
    )
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(_folder(video_id))[1]:
            default_storage.delete(f"{_folder(video_id)}/{name}")
    rows.filter(pk__in=settled).delete()


def finish_erasures() -> None:
    left = Excerpt.objects.filter(analysis__video__erased_at__isnull=False)
    for video_id in set(left.values_list("analysis__video", flat=True)):
        erase(video_id)


def show_picture(procedure: Procedure, analysis: Analysis, frame: int) -> HttpResponse:
    content = picture_of(analysis, frame)
    trail.record("viewed picture", procedure, after={"analysis": analysis.pk, "frame": frame})
    return HttpResponse(content, "image/jpeg")


def show_clip(
    request: HttpRequest, procedure: Procedure, analysis: Analysis, first_frame: int, last_frame: int
) -> HttpResponse:
    content = clip_of(analysis, first_frame, last_frame)
    trail.record("viewed clip", procedure, after={"analysis": analysis.pk, "frame": first_frame})
    return ranged(request, content)


def ranged(request: HttpRequest, content: bytes) -> HttpResponse:
    # Safari plays only from a server that answers ranges.
    asked = re.fullmatch(r"bytes=(\d{1,12})-(\d{0,12})", request.headers.get("Range", ""))
    first, last = (int(asked[1]), min(int(asked[2] or len(content)), len(content) - 1)) if asked else (1, 0)
    if first > last:
        return HttpResponse(content, "video/mp4", headers={"Accept-Ranges": "bytes"})
    headers = {"Content-Range": f"bytes {first}-{last}/{len(content)}"}
    return HttpResponse(content[first : last + 1], "video/mp4", status=206, headers=headers)


def picture(procedure: Procedure, event_id: int) -> HttpResponse:
    analysis, event = _event(procedure, event_id)
    return show_picture(procedure, analysis, event.key_frame)


def clip(request: HttpRequest, procedure: Procedure, event_id: int) -> HttpResponse:
    analysis, event = _event(procedure, event_id)
    content = clip_of(analysis, event.first_frame, event.last_frame)
    trail.record("viewed clip", procedure, after={"analysis": analysis.pk, "frame": event.key_frame})
    return ranged(request, content)


def still(procedure: Procedure, seconds: str) -> HttpResponse:
    """The picture at a time, for finding the start of the withdrawal or the change of patient."""
    analysis = current_analysis(procedure)
    if analysis is None or not re.fullmatch(r"\d+(\.\d+)?", seconds) or float(seconds) > procedure.duration_s:
        raise Http404
    return show_picture(procedure, analysis, min(int((procedure.start_s + float(seconds)) * FPS), analysis.frames - 1))


def _event(procedure: Procedure, event_id: int) -> tuple[Analysis, Event]:
    if (analysis := current_analysis(procedure)) is None:
        raise Http404
    return analysis, get_object_or_404(events_of(procedure, analysis), pk=event_id)


def _folder(video_id: int) -> str:
    return f"pictures/{video_id}"


def _label(frames: Frames) -> str:
    return "-".join(map(str, frames))


def _kept_or_cut(analysis: Analysis, frames: Frames) -> bytes:
    kept = analysis.excerpts.filter(frames=_label(frames), whole=True, analysis__video__erased_at=None)
    if excerpt := kept.order_by("id").last():
        with suppress(FileNotFoundError), default_storage.open(excerpt.name) as file:
            return bytes(file.read())
    contents = _cut(analysis, [frames])
    with suppress(OSError):  # A full disk is no reason not to show it.
        keep(analysis, contents)
    return contents[frames]


def _cut(analysis: Analysis, wanted: list[Frames]) -> dict[Frames, bytes]:
    from inference.excerpts import event_clip, event_picture

    video = Video.objects.filter(pk=analysis.video_id, erased_at=None).first()
    parts = video.parts()[: len(analysis.recordings)] if video else []
    in_range = all(0 <= frames[0] <= frames[-1] < analysis.frames for frames in wanted)
    if [part.sha256 for part in parts] != analysis.recordings or not in_range:
        raise Unavailable
    measurement, contents = measurement_of(analysis), {}
    try:
        paths = store.seekable_paths(parts)
        for frames in wanted:
            event = events.Event(frames[0], frames[-1], (frames[0] + frames[-1]) // 2, (0, 0, 0, 0))
            contents[frames] = (event_picture if len(frames) == 1 else event_clip)(paths, measurement, event)
    except (InputError, OSError):
        raise Unavailable from None
    return contents
