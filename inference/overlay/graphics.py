"""When the device's permanent graphics were on screen: thin, vivid marks that hold still and are no alert."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.geometry import closed, hull
from inference.measurement import FPS, Rect
from inference.pixels import Image, is_warm

HUES = 12
LEAST_PIXELS = 10
BLINK_S = 1.5
NEAR, MARGIN = range(2)


def hue_of(u: Image | float, v: Image | float) -> Image:
    turn = np.arctan2(np.subtract(v, 128.0), np.subtract(u, 128.0)) / (2 * np.pi)
    return np.asarray(np.floor(turn * HUES) % HUES, np.uint8)


def _vivid_table() -> Image:
    """For each U and V, 1 + its hue where no tissue has that colour, else 0."""
    u, v = np.indices((256, 256))
    vivid = np.hypot(u - 128, v - 128) > np.where(is_warm(u, v), 80, 26)
    return np.ravel((hue_of(u, v) + 1) * vivid)


class Graphics:
    def __init__(self) -> None:
        self.table = _vivid_table()
        self.earlier: list[Image] = []
        self.frames: list[int] = []
        self.counts: list[Image] = []

    def add(self, frame: int, thumbnail: Image, picture: Rect, alerts: Sequence[Sequence[float]]) -> None:
        """Counts, by hue, the marks that this sample shares with the two before it."""
        _, rows, columns = thumbnail.shape
        hues = self.table.take(cv2.merge([thumbnail[2], thumbnail[1]]).view("<u2")[..., 0])
        panels = cv2.erode(cv2.boxFilter(cv2.min(hues, 1) * 255, -1, (13, 13)), None)  # type: ignore[call-overload]
        hues[cv2.dilate(panels, np.ones((31, 31), np.uint8)) > 220] = 0
        for box in alerts:
            x1, y1, x2, y2 = hull([box], 3, columns, rows)
            hues[max(0, y1 - 16) : y2, x1:x2] = 0  # and the label above it
        self.earlier = [*(sample for sample in self.earlier[-2:] if sample.shape == hues.shape), hues]
        counts = np.zeros((2, HUES), np.int32)
        if len(self.earlier) == 3:
            steady = hues * (cv2.min(self.earlier[0], self.earlier[1]) > 0)
            x1, y1, x2, y2 = hull([picture], rows / 20, columns, rows)
            for zone, area in ((NEAR, steady[y1:y2, x1:x2]), (MARGIN, steady)):
                counts[zone] = cv2.calcHist([area], [0], None, [HUES], [1, HUES + 1]).ravel()
        self.frames.append(frame)
        self.counts.append(counts)

    def on_screen(self, frames: int, marker_hue: int | None) -> NDArray[np.bool_]:
        """Graphics in the markers' colour are the device's wherever they are; others only by the picture."""
        shown = np.zeros(frames, bool)
        if not self.counts:
            return shown
        counts = np.array(self.counts)
        counts = counts + np.roll(counts, 1, 2) + np.roll(counts, -1, 2)
        choices = [] if marker_hue is None else [counts[:, NEAR, marker_hue], counts[:, MARGIN, marker_hue]]
        for series in (*choices, counts[:, NEAR, counts[:, NEAR].sum(0).argmax()]):
            present = series[series >= LEAST_PIXELS]
            if len(present) < 2:
                continue
            starts = np.array([0, *self.frames[1:], frames])
            middles = np.array([0, *(starts[1:-1] + starts[:-2] + 1) // 2, frames])
            for sample in np.flatnonzero(series >= max(LEAST_PIXELS, 0.3 * np.median(present))):
                shown[middles[sample - 2] : middles[sample + 1]] = True
            return closed(shown, round(BLINK_S * FPS))
        return shown
