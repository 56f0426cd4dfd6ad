"""The clip of an event, or the picture of a frame, as a reviewer may see it."""

from django.http import HttpRequest, HttpResponse

from audit import trail
from inference.measurement import FPS
from surveillance.analyses import excerpts
from surveillance.analyses.models import Event
from surveillance.analyses.results import measurement_of
from surveillance.review.models import Drawn, Item

# Of a long event, only this much either side of its key frame is shown.
REACH_FRAMES = FPS


def prepare(drawn: Drawn) -> None:
    if items := list(drawn.items.select_related("event")):
        clips = [_window(item.event) for item in items if item.event]
        excerpts.prepare(drawn.analysis, pictures=[item.frame for item in items if not item.event], clips=clips)


def as_recorded(item: Item) -> bytes:
    """Cropped to the endoscopic picture. Raises `excerpts.Unavailable`."""
    analysis = item.drawn.analysis
    return excerpts.clip_of(analysis, *_window(item.event)) if item.event else excerpts.picture_of(analysis, item.frame)


def show_recorded(request: HttpRequest, item: Item) -> HttpResponse:
    assert item.event
    return excerpts.show_clip(request, item.drawn.procedure, item.drawn.analysis, *_window(item.event))


def show_blinded(item: Item) -> HttpResponse:
    from inference.excerpts import CLIP_LEAD_FRAMES
    from surveillance.review import disguise

    analysis, content = item.drawn.analysis, as_recorded(item)
    inks = [marker["rgb"] for marker in analysis.markers]
    viewed = {"analysis": analysis.pk, "frame": item.frame}
    trail.record("viewed clip" if item.event else "viewed picture", item.drawn.procedure, after=viewed)
    if item.event is None:
        return HttpResponse(disguise.picture(content, inks), "image/jpeg")
    left, top, right, bottom = measurement_of(analysis).scene_at(item.frame).picture
    x1, y1, x2, y2 = item.event.key_box
    width, height = right - left, bottom - top
    box = ((x1 - left) / width, (y1 - top) / height, (x2 - left) / width, (y2 - top) / height)
    key = item.frame - max(0, _window(item.event)[0] - CLIP_LEAD_FRAMES)
    return HttpResponse(disguise.clip(content, inks, key, box), "video/mp4")


def _window(event: Event) -> tuple[int, int]:
    return max(event.first_frame, event.key_frame - REACH_FRAMES), min(event.last_frame, event.key_frame + REACH_FRAMES)
