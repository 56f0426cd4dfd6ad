"""Takes out of a clip or picture what would give its version away: its size, and the colour of the device's marker.

Ink is repainted wherever it lies, and never where the detector says that a box is. So a reviewer can still see that
there is no box, and learns nothing of what the detector made of a frame.
"""

import io
from collections.abc import Sequence

import av
import cv2
import numpy as np
from numpy.typing import NDArray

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
    """Only thin, straight strokes of the ink's colour: stool, bile and dye are what the reviewer has to judge."""
    half = cv2.cvtColor(cv2.resize(shown, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2YCrCb)
    around = cv2.resize(cv2.medianBlur(np.ascontiguousarray(half[::4, ::4]), 5), half.shape[1::-1]).astype(np.float32)
    step, inked, run = half - around, np.zeros(half.shape[:2], bool), max(5, len(half) // 40) | 1
    for rgb in inks:
        ink = cv2.cvtColor(np.array([[rgb]], np.uint8), cv2.COLOR_RGB2YCrCb)[0, 0].astype(np.float32)
        if np.hypot(*(ink[1:] - 128)) >= LEAST_CHROMA:
            # A stroke's colour lies on the line from its surroundings' to the ink's, and nearer the ink than on
            # either side of it, which the edge of a wide patch does not.
            way, left = ink - around, _dot(ink - half, ink - half)
            on_the_way = _dot(step, way) > 0.92 * np.sqrt(_dot(step, step) * _dot(way, way))
            beside = cv2.morphologyEx(left, cv2.MORPH_CLOSE, np.ones((run, run), np.uint8))
            inked |= on_the_way & (left < 0.45 * beside) & (beside > (2 * LEAST_CHROMA) ** 2)
    level, upright = (
        cv2.morphologyEx(inked.view(np.uint8), cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        for shape in ((1, run), (run, 1))
    )
    strokes = cv2.resize(cv2.max(level, upright), shown.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    # One pixel more covers the colour that video compression smears round a stroke.
    shown[cv2.dilate(strokes, np.ones((3, 3), np.uint8)) > 0] = PAINT_BGR
    return shown


def _dot(first: NDArray[np.float32], second: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(np.einsum("yxc,yxc->yx", first, second))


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
