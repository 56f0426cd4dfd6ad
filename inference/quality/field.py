"""The endoscopic picture alone, small and square, without the screen's margins or what is drawn over it.

Graphics are found by their own look, not by the detector, so no score depends on a detector or on how often a device
fires.
"""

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
from inference.video.planes import Planes, planes_of, shrink

SIDE = 224
SURVEY_SIDE = 135
# In grey levels: beside an unlit area, tissue this bright shows that the area is a panel and no shadow.
PANEL_EDGE = 35
# A drawn edge steps by this much, exactly along a row or column, for this many pixels. Tissue rarely does.
STROKE_STEP, STROKE_LENGTH = 14, 6
# By how much green or blue exceeds red in a colour that no tissue has.
FOREIGN_EXCESS = 60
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
        return eroded(self.shown, 11) & eroded(1 - self.drawn, 3)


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
        self.survey = np.stack([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in thumbnail])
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
        rgb, shown = plain.rgb, plain.shown
        red, green, blue = cv2.split(rgb)
        foreign = (cv2.subtract(cv2.max(green, blue), red) > FOREIGN_EXCESS).view(np.uint8)
        panels = cv2.dilate(eroded(foreign, side // 12), square(side // 12 + 6))
        # Dye can colour the whole picture; a panel never does.
        if cv2.countNonZero(panels) < 0.3 * panels.size:
            shown &= 1 - panels
        else:
            foreign[:] = 0
        drawn = cv2.dilate((_straight_edges(rgb) & eroded(shown, 3)) | foreign, square(5)) & shown
        return Field(_painted_over(rgb, shown, drawn), shown, drawn)

    def _rgb(self, picture: Rect, side: int) -> Image:
        planes: Planes = self.planes.crop(*picture)
        yuv = cv2.merge([_resized(planes.y, side, 3), _resized(planes.u, side, 1), _resized(planes.v, side, 1)])
        red, blue = self.weights
        green = 1 - red - blue
        luma, chroma, black = (1, 2, 0) if self.full_range else (255 / 219, 510 / 224, 16)
        matrix = np.array(
            [[1, 0, 1 - red], [1, -blue * (1 - blue) / green, -red * (1 - red) / green], [1, 1 - blue, 0]]
        ) * (luma, chroma, chroma)
        return cv2.transform(yuv, np.column_stack([matrix, -matrix @ (black, 128, 128)]))


def square(side: int) -> Image:
    return np.ones((side, side), np.uint8)


def eroded(mask: Image, side: int) -> Image:
    return cv2.erode(mask, square(side), borderType=cv2.BORDER_CONSTANT, borderValue=[0])


def mean_nearby(values: Image, weights: Image, side: int) -> Image:
    """The weighted mean over a square round each pixel."""
    return np.asarray(cv2.blur(values * weights, (side, side)) / (cv2.blur(weights, (side, side)) + 1e-6))


def ramp(value: Image, start: float, end: float) -> Image:
    """0 at `start`, 1 at `end`, and straight between them."""
    return np.asarray(np.clip((value - np.float32(start)) / np.float32(end - start), 0, 1))


def _resized(plane: Image, side: int, spare: int) -> Image:
    """Halves it while `spare` times the side is left: that is quick, and the last step then blurs all sizes alike."""
    factor = 1 << (min(plane.shape) // (spare * side)).bit_length()
    if factor > 1 and min(plane.shape) >= factor * side:
        halved = np.empty((plane.shape[0] // factor, plane.shape[1] // factor), np.uint8)
        shrink(plane, factor, halved)
        plane = halved
    return cv2.resize(plane, (side, side), interpolation=cv2.INTER_AREA if len(plane) >= side else cv2.INTER_CUBIC)


def _shown(lit: Image, luma: Image) -> Image:
    """A field of view is convex and symmetric, so shadows that are as black as the margin still belong to it."""
    outline = cv2.convexHull(cv2.findNonZero(cv2.max(lit, cv2.flip(lit, -1))))
    shown = cv2.fillConvexPoly(np.zeros_like(lit), outline, 1)
    count, labels = cv2.connectedComponents(shown & (1 - lit), connectivity=4)
    nearby = cv2.dilate(labels.astype(np.uint16), square(5))
    beside = (lit > 0) & (nearby > 0)
    bright = np.bincount(nearby[beside], cv2.dilate(luma, square(3))[beside] > 16 + PANEL_EDGE, count)
    is_panel = bright > 0.5 * np.bincount(nearby[beside], minlength=count)
    return np.where(is_panel[labels], 0, shown)


def _straight_edges(rgb: Image) -> Image:
    """The sides of boxes, brackets and labels, whatever their colour."""
    across, down = np.zeros((2, *rgb.shape[:2]), np.uint8)
    across[:, 1:-1] = _largest(cv2.absdiff(rgb[:, 2:], rgb[:, :-2]))
    down[1:-1] = _largest(cv2.absdiff(rgb[2:], rgb[:-2]))
    edges = np.zeros_like(across)
    for over, along, shape in ((down, across, (1, STROKE_LENGTH)), (across, down, (STROKE_LENGTH, 1))):
        exact = (cv2.addWeighted(over, 1, along, -3, 0) > STROKE_STEP).view(np.uint8)
        line = np.ones(shape, np.uint8)
        # Drawn out past its ends, to take in corners and the stretches where it matches the tissue beneath.
        edges |= cv2.dilate(cv2.erode(exact, line), line, iterations=2)
    return np.asarray(edges)


def _largest(channels: Image) -> Image:
    red, green, blue = cv2.split(channels)
    return cv2.max(cv2.max(red, green), blue)


def _painted_over(rgb: Image, shown: Image, drawn: Image) -> Image:
    kept = shown & (1 - drawn)
    known = cv2.copyTo(rgb, kept)
    side = len(rgb) // 4
    total = cv2.resize(known, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)
    weight = cv2.resize(kept * 255, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    # The wide mean counts only where the narrow one has nothing to go by.
    total, weight = (cv2.blur(each, (3, 3)) + 0.02 * cv2.blur(each, (15, 15)) for each in (total, weight))
    paint = cv2.convertScaleAbs(total / (weight[..., None] + 1e-6))
    return cv2.copyTo(cv2.resize(paint, rgb.shape[:2]), drawn, known)
