"""Finds stretches in which the picture stands still."""

import cv2
import numpy as np

from inference.measurement import FPS, Rect
from inference.pixels import Image

LEAST_FROZEN_FRAMES = FPS
GRID = 8


class Freezing:
    """Compares each picture with the first of its stretch, so that slow drift adds up and ends it."""

    def __init__(self) -> None:
        self.anchor: Image | None = None
        self.start = self.end = 0
        self.ended: list[tuple[int, int]] = []

    def add(self, frames: range, luma: Image, picture: Rect | None) -> bool:
        """Whether this picture repeats the one before it."""
        sparse = np.ascontiguousarray(luma[GRID // 2 :: GRID, GRID // 2 :: GRID])
        same = False
        if picture and self.anchor is not None and self.anchor.shape == sparse.shape:
            x1, y1, x2, y2 = (side // GRID for side in picture)
            change = cv2.absdiff(sparse, self.anchor)[y1:y2, x1:x2]
            # Codecs keep refining a still picture, and a device goes on drawing over it.
            same = bool(np.count_nonzero(change > 2) < 0.06 * change.size)
        if not same:
            self.ended += self._current()
            self.anchor, self.start = sparse, frames.start
        self.end = frames.stop
        return same

    def stretches(self) -> list[tuple[int, int]]:
        return self.ended + self._current()

    def _current(self) -> list[tuple[int, int]]:
        return [(self.start, self.end)] if self.end - self.start >= LEAST_FROZEN_FRAMES else []
