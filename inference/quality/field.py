"""The endoscopic picture alone, small and square, without the screen's margins or what is drawn over it."""

from dataclasses import dataclass
from functools import cached_property

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from inference.measurement import Rect, View
from inference.overlay.layout import bounds, largest_patch, lit_mask
from inference.overlay.views import view_of
from inference.pixels import Image
from inference.quality.filters import eroded, square
from inference.quality.graphics import without_graphics
from inference.video.planes import Planes, planes_of, shrink

SIDE = 224
SURVEY_SIDE = 135
# In grey levels: beside an unlit area, tissue this bright shows that the area is a panel and no shadow.
PANEL_EDGE = 35
# Weights of red and blue in luma.
_BT601, _BT709 = (0.299, 0.114), (0.2126, 0.0722)


@dataclass(frozen=True, eq=False)
class Field:
    rgb: Image
    """Black beyond the field of view. Graphics are painted over with the colours round them."""
    shown: Image
    """1 inside the field of view, less its panels."""
    drawn: Image
    """1 where graphics were."""

    @cached_property
    def luma(self) -> Image:
        return cv2.cvtColor(self.rgb.astype(np.float32), cv2.COLOR_RGB2GRAY)

    @cached_property
    def inner(self) -> Image:
        """1 far enough from the rim and from graphics for a filter to see neither."""
        return eroded(self.shown, 11) & eroded(1 - self.drawn, 7)


class Screen:
    """One decoded picture, and where on it the endoscopic picture lies."""

    def __init__(self, frame: av.VideoFrame) -> None:
        self.planes = planes_of(frame)
        self.full_range = frame.color_range == ColorRange.JPEG
        self.weights = _BT709 if frame.colorspace == Colorspace.ITU709 else _BT601
        # One size for every recording, so that its resolution does not decide what is taken for margin.
        self.scale = min(self.planes.y.shape) / SURVEY_SIDE
        size = [round(side / self.scale) for side in self.planes.y.shape[::-1]]
        thumbnail = self.planes.thumbnail(self.planes.scale_for(2 * SURVEY_SIDE))
        self.survey = np.stack([cv2.resize(plane, size) for plane in thumbnail])
        if self.full_range:
            self.survey[0] = cv2.convertScaleAbs(self.survey[0], alpha=219 / 255, beta=16)
        self.lit = largest_patch(lit_mask(self.survey))
        self.picture = bounds(self.lit)

    @cached_property
    def is_inside(self) -> bool:
        return view_of(self.survey, self.picture) == View.INSIDE

    def plain(self, side: int) -> Field:
        """With no search for graphics, which confocal pictures do not have."""
        x1, y1, x2, y2 = self.picture or (0, 0, *self.lit.shape[::-1])
        left, top, right, bottom = (2 * round(edge * self.scale / 2) for edge in (x1, y1, x2, y2))
        rgb = self._rgb((left, top, right, bottom), side)
        lit = self.lit[y1:y2, x1:x2]
        shown = _shown(lit, self.survey[0, y1:y2, x1:x2]) if self.picture else np.ones_like(lit)
        shown = eroded(cv2.resize(shown, (side, side), interpolation=cv2.INTER_NEAREST_EXACT), 5)
        return Field(cv2.copyTo(rgb, shown), shown, np.zeros_like(shown))

    def field(self, side: int = SIDE) -> Field:
        plain = self.plain(side)
        return Field(*without_graphics(plain.rgb, plain.shown))

    def _rgb(self, picture: Rect, side: int) -> Image:
        planes: Planes = self.planes.crop(*picture)
        yuv = cv2.merge([_luma(planes.y, side), _chroma(planes.u, side), _chroma(planes.v, side)])
        red, blue = self.weights
        green = 1 - red - blue
        luma, chroma, black = (1, 2, 0) if self.full_range else (255 / 219, 510 / 224, 16)
        matrix = np.array(
            [[1, 0, 1 - red], [1, -blue * (1 - blue) / green, -red * (1 - red) / green], [1, 1 - blue, 0]]
        ) * (luma, chroma, chroma)
        return cv2.transform(yuv, np.column_stack([matrix, -matrix @ (black, 128, 128)]))


def _luma(plane: Image, side: int) -> Image:
    """Averaged over exact areas, which is slow, but blurs every size of recording alike."""
    plane = _halved_below(plane, 3 * side)
    return cv2.resize(plane, (side, side), interpolation=cv2.INTER_AREA if len(plane) >= side else cv2.INTER_CUBIC)


def _chroma(plane: Image, side: int) -> Image:
    return cv2.resize(_halved_below(plane, 2 * side), (side, side))


def _halved_below(plane: Image, limit: int) -> Image:
    factor = 1 << (min(plane.shape) // limit).bit_length()
    if factor == 1:
        return plane
    halved = np.empty((plane.shape[0] // factor, plane.shape[1] // factor), np.uint8)
    shrink(plane, factor, halved)
    return halved


def _shown(lit: Image, luma: Image) -> Image:
    """A field of view is convex and symmetric, so shadows that are as black as the margin still belong to it."""
    edges, _ = cv2.findContours(cv2.max(lit, cv2.flip(lit, -1)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    shown = cv2.fillConvexPoly(np.zeros_like(lit), cv2.convexHull(np.concatenate(edges)), 1)
    count, labels = cv2.connectedComponents(shown & (1 - lit), connectivity=4)
    nearby = cv2.dilate(labels.astype(np.uint16), square(5))
    beside = (lit > 0) & (nearby > 0)
    bright = np.bincount(nearby[beside], cv2.dilate(luma, square(3))[beside] > 16 + PANEL_EDGE, count)
    is_panel = bright > 0.5 * np.bincount(nearby[beside], minlength=count)
    return np.where(is_panel[labels], 0, shown)
