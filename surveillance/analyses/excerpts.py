"""Pictures and clips of a procedure. They are cut on demand and never stored, and every viewing is in the trail."""

import re
from collections.abc import Callable

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from audit import trail
from inference import events
from inference.errors import InputError
from inference.measurement import FPS
from inference.summary import frames_of_span
from surveillance.analyses.models import Analysis, Event, Job
from surveillance.analyses.results import measurement_of
from surveillance.intake import store
from surveillance.intake.models import Procedure


def current_analysis(procedure: Procedure) -> Analysis | None:
    job = Job.objects.filter(video=procedure.video_id or 0).select_related("analysis__instrument").first()
    return job.analysis if job else None


def events_of(procedure: Procedure, analysis: Analysis | None) -> QuerySet[Event]:
    if analysis is None:
        return Event.objects.none()
    frames = frames_of_span(analysis.frames, procedure.start_s, procedure.end_s)
    return analysis.events.filter(last_frame__gte=frames.start, first_frame__lt=frames.stop)


def picture(procedure: Procedure, event_id: int) -> HttpResponse:
    from inference.excerpts import event_picture

    return HttpResponse(_cut(procedure, event_picture, "viewed picture", _event(procedure, event_id)), "image/jpeg")


def still(procedure: Procedure, seconds: str) -> HttpResponse:
    """The picture at a time, for finding the start of the withdrawal or the change of patient."""
    from inference.excerpts import event_picture

    analysis = _viewable(procedure)
    if not re.fullmatch(r"\d+(\.\d+)?", seconds) or float(seconds) > procedure.duration_s:
        raise Http404
    frame = min(int((procedure.start_s + float(seconds)) * FPS), analysis.frames - 1)
    moment = events.Event(frame, frame, frame, (0, 0, 0, 0))
    return HttpResponse(_cut(procedure, event_picture, "viewed picture", (analysis, moment)), "image/jpeg")


def clip(request: HttpRequest, procedure: Procedure, event_id: int) -> HttpResponse:
    from inference.excerpts import event_clip

    content = _cut(procedure, event_clip, "viewed clip", _event(procedure, event_id))
    # Safari plays only from a server that answers ranges.
    asked = re.fullmatch(r"bytes=(\d{1,12})-(\d{0,12})", request.headers.get("Range", ""))
    first, last = (int(asked[1]), min(int(asked[2] or len(content)), len(content) - 1)) if asked else (1, 0)
    if first > last:
        return HttpResponse(content, "video/mp4", headers={"Accept-Ranges": "bytes"})
    headers = {"Content-Range": f"bytes {first}-{last}/{len(content)}"}
    return HttpResponse(content[first : last + 1], "video/mp4", status=206, headers=headers)


def _viewable(procedure: Procedure) -> Analysis:
    analysis = current_analysis(procedure)
    if analysis is None or analysis.video.erased_at:
        raise Http404
    return analysis


def _event(procedure: Procedure, event_id: int) -> tuple[Analysis, events.Event]:
    analysis = _viewable(procedure)
    found = get_object_or_404(events_of(procedure, analysis), pk=event_id)
    return analysis, events.Event(found.first_frame, found.last_frame, found.key_frame, tuple(found.key_box))


def _cut(procedure: Procedure, cut: Callable[..., bytes], action: str, shown: tuple[Analysis, events.Event]) -> bytes:
    analysis, event = shown
    try:
        with store.local_paths(analysis.video.parts()) as paths:
            content = cut(paths, measurement_of(analysis), event)
    except (InputError, OSError):
        raise Http404 from None
    trail.record(action, procedure, after={"analysis": analysis.pk, "frame": event.key_frame})
    return content
