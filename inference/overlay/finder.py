"""Finds the boxes on one frame: the detector proposes, and the strokes confirm."""

from collections.abc import Sequence
from dataclasses import dataclass

from inference.geometry import Box, hull, iou, share_inside
from inference.measurement import Rect
from inference.overlay.classes import OTHER
from inference.overlay.model import Model
from inference.overlay.strokes import trace
from inference.pixels import Image
from inference.video.planes import Planes

WINDOW_MARGIN = 24
# A box this near a window's edge may be the part of a larger one that the window shows.
CUT_REACH = 5
SAME_STROKES_IOU = 0.85
# Some devices draw a frame, or its corners, round the field of view.
FIELD_OF_VIEW_IOU = 0.86


@dataclass(frozen=True)
class Found:
    box: tuple[float, ...]
    """In thumbnail pixels."""
    confidence: float
    shape: str
    yuv: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Finder:
    model: Model
    planes: Planes
    thumbnail: Image
    scale: int
    picture: Rect

    def near(self, lit: Sequence[Box], earlier: Sequence[Box]) -> list[Found]:
        """Looks round the lit cells and the last picture's alerts, which is quick.

        If that leaves cells unexplained or cuts a box, it looks at the whole picture.
        """
        _, rows, columns = self.thumbnail.shape
        window = hull([*lit, *earlier], WINDOW_MARGIN, columns, rows)
        whole = hull([window, hull([self.picture], WINDOW_MARGIN, columns, rows)], 0, columns, rows)
        if (earlier or len(lit) > 2) and iou(window, whole) < 0.5:
            found = self.within(window)
            surroundings = [hull([each.box], WINDOW_MARGIN / 2, columns, rows) for each in found]
            unexplained = sum(not any(share_inside(cell, area) for area in surroundings) for cell in lit)
            uncut = all(share_inside(hull([each.box], CUT_REACH, columns, rows), window) == 1 for each in found)
            if uncut and unexplained <= bool(found):
                return found
        return self.within(whole)

    def everywhere(self) -> list[Found]:
        return self.within((0, 0, self.thumbnail.shape[2], self.thumbnail.shape[1]))

    def within(self, window: Rect) -> list[Found]:
        left, top, right, bottom = window
        found: list[Found] = []
        for candidate in self.model.detect(self.thumbnail[:, top:bottom, left:right]):
            box = tuple(side + offset for side, offset in zip(candidate.box, (left, top) * 2, strict=True))
            if iou(box, self.picture) >= FIELD_OF_VIEW_IOU:
                continue
            strokes = trace(self.planes, box, self.scale)
            if candidate.kind == OTHER:
                found.append(Found(box, candidate.confidence, "other", strokes.middle_yuv))
            elif strokes.confirm(candidate.confidence) and all(
                iou(strokes.box, each.box) < SAME_STROKES_IOU for each in found
            ):
                found.append(Found(strokes.box, candidate.confidence, strokes.shape, strokes.yuv))
        return found
