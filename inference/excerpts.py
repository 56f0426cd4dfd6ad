"""Pictures and clips for people to look at. None shows a frame from outside the patient."""

import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from inference.events import Event
from inference.geometry import runs
from inference.measurement import FPS, Measurement, Scene, View
from inference.overlay.layout import largest_patch
from inference.pixels import Image
from inference.video.encoding import write_video
from inference.video.passing import File, as_paths
from inference.video.prefetch import prefetched
from inference.video.timeline import Picture, first_frame_from, pictures

CLIP_LEAD_FRAMES = FPS
LONGEST_CLIP_FRAMES = 10 * FPS
EXCERPT_HEIGHT = 540
# The frames next to a stretch outside the patient may already show some of the room.
GUARD_FRAMES = FPS // 3
FOUND_BGR = (255, 0, 255)


def showable(measurement: Measurement) -> NDArray[np.bool_]:
    """For each frame, whether it may be shown or exported."""
    allowed: NDArray[np.bool_] = measurement.views == View.INSIDE
    for start, end in runs(measurement.views == View.OUTSIDE):
        allowed[max(0, start - GUARD_FRAMES) : end + GUARD_FRAMES] = False
    return allowed


def frames_from(paths: File | Sequence[File], measurement: Measurement, span: range) -> Iterator[tuple[int, Picture]]:
    """Each frame of the span with its picture, decoded from the key frame before it."""
    earlier = (mark for mark in reversed(measurement.landmarks[1:]) if first_frame_from(mark.time_s) <= span.start)
    for picture in prefetched(pictures(as_paths(paths), start=next(earlier, None))):
        for frame in range(max(span.start, picture.frames.start), min(span.stop, picture.frames.stop)):
            yield frame, picture
        if picture.frames.stop >= span.stop:
            return


def without_margins(shown: Image, scene: Scene) -> Image:
    """The endoscopic picture alone, cropped from a displayed frame, with the captions over it blacked out."""
    x1, y1, x2, y2 = scene.picture
    cropped = shown[y1:y2, x1:x2]
    mask = cv2.fillConvexPoly(np.zeros(cropped.shape[:2], np.uint8), np.subtract(scene.outline, (x1, y1)), 1)
    for left, top, right, bottom in scene.captions:
        cv2.rectangle(mask, (left - x1, top - y1), (right - x1, bottom - y1), 0, -1)
    # If the picture has shrunk since the layout was learned, the margin's text now lies within the outline.
    small = cv2.resize(cropped, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    lit = cv2.findNonZero(largest_patch(small.max(2) > 10))
    now = (
        np.zeros_like(mask) if lit is None else cv2.fillConvexPoly(np.zeros_like(mask), cv2.convexHull(lit) * 4 + 2, 1)
    )
    return cv2.bitwise_and(cropped, cropped, mask=cv2.min(mask, now))


def event_picture(paths: File | Sequence[File], measurement: Measurement, event: Event) -> bytes:
    """A JPEG of the event's key frame."""
    (picture,) = _excerpt(paths, measurement, range(event.key_frame, event.key_frame + 1))
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def event_clip(paths: File | Sequence[File], measurement: Measurement, event: Event) -> bytes:
    """An H.264 MP4 from a second before the event to a second after it, 10 s at most."""
    first = max(0, event.first_frame - CLIP_LEAD_FRAMES)
    span = range(first, min(measurement.frames, event.last_frame + 1 + CLIP_LEAD_FRAMES, first + LONGEST_CLIP_FRAMES))
    size = _excerpt_size(measurement.scene_at(event.key_frame))
    clip = io.BytesIO()
    write_video(clip, map(_as_frame, _excerpt(paths, measurement, span)), size, container_format="mp4")
    return clip.getvalue()


def write_annotated(
    paths: File | Sequence[File],
    measurement: Measurement,
    target: File,
    span: range | None = None,
    *,
    progress: Callable[[float], None] | None = None,
) -> None:
    """The whole screen at 30 fps with the found boxes drawn on it. Frames outside the patient are black."""
    span = range(measurement.frames) if span is None else span
    allowed, scene = showable(measurement), measurement.scene_at(span.start)

    def frames() -> Iterator[av.VideoFrame]:
        for frame, picture in frames_from(paths, measurement, span):
            boxes = measurement.boxes[slice(*np.searchsorted(numbers, (frame, frame + 1)))]
            if progress:
                progress((frame - span.start) / len(span))
            if not allowed[frame]:
                yield _as_frame(np.zeros((scene.height, scene.width, 3), np.uint8))
            else:
                yield _as_frame(_with_boxes(picture.display.picture(picture.frame), boxes))

    numbers = np.ascontiguousarray(measurement.boxes["frame"])
    write_video(Path(target), frames(), (scene.width, scene.height), container_format="mp4")


def _excerpt(paths: File | Sequence[File], measurement: Measurement, span: range) -> Iterator[Image]:
    allowed = showable(measurement)
    for frame, picture in frames_from(paths, measurement, span):
        scene = measurement.scene_at(frame)
        width, height = _excerpt_size(scene)
        if allowed[frame] and len(scene.outline) > 2:
            private = without_margins(picture.display.picture(picture.frame), scene)
            yield cv2.resize(private, (width, height), interpolation=cv2.INTER_LINEAR)
        else:
            yield np.zeros((height, width, 3), np.uint8)


def _excerpt_size(scene: Scene) -> tuple[int, int]:
    x1, y1, x2, y2 = scene.picture
    factor = min(1, EXCERPT_HEIGHT / max(1, y2 - y1))
    return max(16, round((x2 - x1) * factor)), max(16, round((y2 - y1) * factor))


def _with_boxes(shown: Image, boxes: NDArray[np.void]) -> Image:
    """Drawn just outside the device's own marker, so that both can be seen."""
    stroke = max(1, len(shown) // 360)
    for box in boxes:
        x1, y1, x2, y2 = (box["xyxy"] + np.array([-2, -2, 2, 2]) * stroke).astype(int).tolist()
        cv2.rectangle(shown, (x1, y1), (x2, y2), FOUND_BGR, stroke)
        origin = (x1, min(y2 + 12 * stroke, len(shown) - stroke))
        cv2.putText(shown, f"{box['confidence']:.2f}", origin, cv2.FONT_HERSHEY_SIMPLEX, stroke / 3, FOUND_BGR, stroke)
    return shown


def _as_frame(picture: Image) -> av.VideoFrame:
    return av.VideoFrame.from_ndarray(picture, "bgr24")
