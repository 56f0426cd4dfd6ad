"""Makes each picture's thumbnail, without shrinking the screen's side margins again while they stay the same."""

import cv2
import numpy as np

from inference.measurement import Rect
from inference.overlay.classes import SCREEN_CELL
from inference.pixels import Image
from inference.video.planes import Planes

# In thumbnail pixels: room for a marker that reaches past the picture, and the spacing of the margin's probes.
SURROUND, PROBE_STEP = 16, 4
CHANGED_SHARE = 0.01


class Thumbnails:
    def __init__(self) -> None:
        self.whole: Image | None = None
        self.probes: Image | None = None

    def of(self, planes: Planes, scale: int, picture: Rect | None) -> tuple[Image, slice]:
        """The thumbnail, and its columns that are new. With no picture given, all are."""
        probes = planes.y[:: PROBE_STEP * scale, :: PROBE_STEP * scale]
        if picture and self.whole is not None and self.probes is not None and probes.shape == self.probes.shape:
            left = max(0, picture[0] - SURROUND) // SCREEN_CELL * SCREEN_CELL
            right = min(self.whole.shape[2], -(-(picture[2] + SURROUND) // SCREEN_CELL) * SCREEN_CELL)
            margins = (np.s_[:, : left // PROBE_STEP], np.s_[:, -(-right // PROBE_STEP) :])
            changes = (cv2.absdiff(probes[side], self.probes[side]) for side in margins if probes[side].size)
            if sum(np.count_nonzero(change > 4) for change in changes) <= CHANGED_SHARE * probes.size:
                thumbnail = self.whole.copy()
                middle = planes.crop(left * scale, 0, right * scale, len(planes.y))
                thumbnail[:, :, left:right] = middle.thumbnail(scale)
                return thumbnail, slice(left, right)
        self.whole, self.probes = planes.thumbnail(scale), probes.copy()
        return self.whole, slice(0, self.whole.shape[2])
