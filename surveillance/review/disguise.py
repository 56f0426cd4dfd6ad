"""Takes out of a clip or picture what would give its version away: its size, and the colour of the device's marker.

Ink is repainted wherever it lies, and never where the detector says that a box is. So a reviewer can still see that
there is no box, and learns nothing of what the detector made of a frame.
"""

import io
from collections.abc import Sequence

import av
import cv2
import numpy as np

from inference.geometry import Box
from inference.pixels import Image
from inference.video.encoding import write_video

Inks = Sequence[Sequence[int]]

WIDTH, HEIGHT = 672, 540
PAINT_BGR = (0, 255, 0)
# Most events last under three frames, too briefly to be judged, so a clip opens on its key frame, held this long.
HELD_FRAMES = 24
# An ink with less chroma than this is white or grey, which cannot be told from glare.
LEAST_CHROMA = 30


def picture(jpeg: bytes, inks: Inks) -> bytes:
    shown = np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), np.uint8)
    return cv2.imencode(".jpg", _fitted(_repainted(shown, inks)), [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()


def clip(mp4: bytes, inks: Inks, key: int, box: Box) -> bytes:
    """`key` is the key frame's place in the clip, and `box` the event's on it, in shares of the width and height."""
    with av.open(io.BytesIO(mp4), "r", format="mp4") as container:
        frames = [_repainted(np.asarray(frame.to_ndarray(format="bgr24")), inks) for frame in container.decode(video=0)]
    held = _fitted(_pointed_at(frames[min(key, len(frames) - 1)], box))
    shown, result = [*[held] * HELD_FRAMES, *map(_fitted, frames)], io.BytesIO()
    encoded = (av.VideoFrame.from_ndarray(frame, "bgr24") for frame in shown)
    write_video(result, encoded, (WIDTH, HEIGHT), container_format="mp4", crf=20)
    return result.getvalue()


def _repainted(shown: Image, inks: Inks) -> Image:
    """Ink is what has the ink's hue, and lies well on the way to it from its surroundings. Wide patches, such as dye
    or bile, are their own surroundings, and stay as they are."""
    size = shown.shape[1::-1]
    colour = cv2.cvtColor(cv2.resize(shown, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2YCrCb)
    around = cv2.resize(cv2.medianBlur(np.ascontiguousarray(colour[::4, ::4]), 5), colour.shape[1::-1])
    chroma, background = (np.subtract(planes[..., 1:], 128, dtype=np.float32) for planes in (colour, around))
    inked = np.zeros(colour.shape[:2], bool)
    for rgb in inks:
        ink = cv2.cvtColor(np.array([[rgb]], np.uint8), cv2.COLOR_RGB2YCrCb)[0, 0, 1:].astype(np.float32) - 128
        if (strength := float(np.hypot(*ink))) >= LEAST_CHROMA:
            here, there = chroma @ ink / strength, background @ ink / strength
            inked |= (here > strength / 8) & (here - there > np.maximum(0.35 * (strength - there), strength / 4))
    # One pixel more covers the colour that video compression smears round a stroke.
    mask = cv2.dilate(
        cv2.resize(inked.view(np.uint8), size, interpolation=cv2.INTER_NEAREST), np.ones((3, 3), np.uint8)
    )
    shown[mask > 0] = PAINT_BGR
    return shown


def _pointed_at(shown: Image, box: Box) -> Image:
    """Arrowheads either side say which box is meant, and look like no device's marker."""
    shown, size = shown.copy(), max(6, len(shown) // 36)
    x1, y1, x2, y2 = np.multiply(box, shown.shape[1::-1] * 2).astype(int).tolist()
    middle = (y1 + y2) // 2
    for tip, back in ((x1 - size, -size), (x2 + size, size)):
        head = np.array([(tip, middle), (tip + 2 * back, middle - size), (tip + 2 * back, middle + size)])
        cv2.fillConvexPoly(shown, head, (255, 255, 255), cv2.LINE_AA)
        cv2.polylines(shown, [head], True, (0, 0, 0), 1, cv2.LINE_AA)
    return shown


def _fitted(shown: Image) -> Image:
    factor = min(WIDTH / shown.shape[1], HEIGHT / shown.shape[0])
    width, height = round(shown.shape[1] * factor), round(shown.shape[0] * factor)
    canvas, left, top = np.zeros((HEIGHT, WIDTH, 3), np.uint8), (WIDTH - width) // 2, (HEIGHT - height) // 2
    canvas[top : top + height, left : left + width] = cv2.resize(shown, (width, height))
    return canvas
