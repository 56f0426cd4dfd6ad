"""Tells the inside of the patient from a room and from no signal.

Warm colours over most of the picture are tissue. Dye and narrow-band light are not warm, so there the picture is
outside only if it also looks built: grey, or full of hard edges, or made of flat surfaces.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.geometry import closed, runs
from inference.measurement import FPS, Rect, View
from inference.pixels import Image, is_warm

DARK, BLOWN_OUT = 30, 228
TISSUE_SHARE = 0.7
GREY_SATURATION = 0.05
HARD_EDGE, FLAT = 30, 0.8
STUDY_SIDE = 96


def view_of(thumbnail: Image, picture: Rect | None) -> View:
    if picture is None:
        return View.NO_SIGNAL
    x1, y1, x2, y2 = picture
    shown = thumbnail[:, y1:y2, x1:x2]
    y, u, v = shown[:, 4::8, 4::8]
    if np.count_nonzero((v > 145) & (v > u)) > 0.6 * v.size:  # nearly every frame: plainly red
        return View.INSIDE
    if np.count_nonzero((y > DARK) | (v > 140)) < 0.02 * y.size:
        return View.NO_SIGNAL
    lit = (y > DARK) & (y < BLOWN_OUT)
    saturation = np.hypot(u - np.float32(128), v - np.float32(128)) / (y + np.float32(20))
    if np.count_nonzero(lit & is_warm(u, v) & (saturation > 0.08)) > TISSUE_SHARE * np.count_nonzero(lit):
        return View.INSIDE
    grey = np.count_nonzero(lit & (saturation < GREY_SATURATION)) / max(1, int(lit.sum()))
    edges, flat = _structure(shown[0])
    if flat > 0.9:
        return View.NO_SIGNAL
    return View.OUTSIDE if flat > 0.5 or grey > 0.6 or (edges > 0.08 and grey + 2.5 * edges > 0.6) else View.INSIDE


def _structure(luma: Image) -> tuple[float, float]:
    """The shares of the lit picture that are hard edge, and flat. The median drops strokes and glints."""
    small = cv2.medianBlur(cv2.resize(luma, (STUDY_SIDE, STUDY_SIDE), interpolation=cv2.INTER_AREA), 3)
    slope = cv2.magnitude(cv2.Sobel(small, cv2.CV_32F, 1, 0), cv2.Sobel(small, cv2.CV_32F, 0, 1)) / 4
    lit = slope[cv2.erode(small, np.ones((5, 5), np.uint8)) > DARK]
    return (float((lit > HARD_EDGE).mean()), float((lit < FLAT).mean())) if lit.size else (0, 1)


def settle(views: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A scope does not enter or leave the patient for under a second, so such flickers take their neighbours' view."""
    views = views.copy()
    for start, end in runs(closed(views == View.OUTSIDE, FPS // 4)):
        brief = end - start < FPS and start > 0 and end < len(views)
        stretch = views[start:end]
        stretch[stretch != View.NO_SIGNAL] = View.INSIDE if brief else View.OUTSIDE
    views[closed(views == View.OUTSIDE, FPS) & (views == View.INSIDE)] = View.OUTSIDE
    return views
