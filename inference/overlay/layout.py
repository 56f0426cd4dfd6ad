"""Finds the endoscopic picture on the screen, from thumbnails sampled over time."""

from typing import Any

import cv2
import numpy as np

from inference.geometry import hull
from inference.measurement import Rect
from inference.pixels import BLACK_YUV, Image, is_warm

LEAST_PICTURE_SHARE = 0.04
MARGIN_TOLERANCE = 6
CHANGE = 2
LEAST_MOVING_SAMPLES = 4
CAPTION_RELIEF = 20


class Layout:
    """The picture is the largest solid patch that is not margin. Where it moves, what stays put on it is a caption."""

    def __init__(self, size: tuple[int, ...]) -> None:
        self.lit = np.zeros(size, np.float32)
        self.changed = np.zeros(size, np.float32)
        self.total = np.zeros(size, np.float32)
        self.samples = self.moving_samples = 0
        self.previous: Image | None = None
        self.picture: Rect | None = None

    def add(self, luma: Image, lit: Image) -> None:
        cv2.accumulate(lit, self.lit)
        self.samples += 1
        if self.previous is not None:
            changed = (cv2.absdiff(luma, self.previous) > CHANGE).view(np.uint8)
            if cv2.countNonZero(changed) > 0.15 * cv2.countNonZero(lit):
                self.moving_samples += 1
                cv2.accumulate(changed, self.changed)
                cv2.accumulate(luma, self.total)
        self.previous = luma
        if self.samples <= 4 or self.samples % 16 == 0:
            self.picture = bounds(self._patch()) or self.picture

    def is_outgrown_by(self, lit: Image) -> bool:
        """Whether enough of a sample is lit, where little has been before, for the picture to have moved."""
        return bool(np.count_nonzero(lit & (self.lit < 0.5 * self.samples)) > LEAST_PICTURE_SHARE * lit.size)

    def finish(self) -> bool:
        """Takes in the last samples. False if no picture was ever seen."""
        self.picture = bounds(self._patch())
        return self.picture is not None

    def outline(self) -> Image:
        """The picture's edge, drawn a little inside it."""
        patch = self._patch()
        if self.moving_samples >= LEAST_MOVING_SAMPLES:
            moving = largest_patch(self.changed > 0.1 * self.moving_samples)
            patch = moving if moving.any() else patch
        solid = cv2.fillConvexPoly(np.zeros_like(patch), cv2.convexHull(cv2.findNonZero(patch)), 1)
        return cv2.convexHull(cv2.findNonZero(cv2.erode(solid, np.ones((3, 3), np.uint8))))[:, 0]

    def captions(self) -> list[Rect]:
        """Text that stays put, and panels that never change, with room for characters that do."""
        if self.moving_samples < LEAST_MOVING_SAMPLES:
            return []
        rows, columns = self.lit.shape
        still = _opened((self.changed < 0.05 * self.moving_samples) & (self.lit > 0.9 * self.samples))
        # Moving tissue averages out, and leaves the text standing.
        relief = cv2.morphologyEx(self.total / self.moving_samples, cv2.MORPH_TOPHAT, np.ones((7, 7), np.uint8))
        # Faint relief may be glare that lingers, so it must also hold steady.
        steady = relief > np.where(self.changed < 0.5 * self.moving_samples, CAPTION_RELIEF, 3 * CAPTION_RELIEF)
        text = cv2.dilate(steady.view(np.uint8), np.ones((7, 15), np.uint8))
        boxes = [box for mask in (still, text) for box in cv2.connectedComponentsWithStats(mask)[2][1:].tolist()]
        # A bright rim can run right round the picture; it is no caption.
        return [hull([(x, y, x + w, y + h)], 1, columns, rows) for x, y, w, h, area in boxes if area > 0.25 * w * h]

    def _patch(self) -> Image:
        return largest_patch(self.lit > 0.1 * self.samples)


def lit_mask(thumbnail: Image) -> Image:
    """1 where the screen differs from its margin, which is the flat colour of its border, or else black."""
    border = np.concatenate([thumbnail[:, [0, -1], ::4], thumbnail[:, ::4, [0, -1]].transpose(0, 2, 1)], 2)
    border = border.reshape(3, -1).astype(np.int16)
    margin: Any = np.sort(border)[:, border.shape[1] // 2]
    if (np.abs(border - margin[:, None]).max(0) <= 2).mean() < 0.4 or is_warm(*margin[1:]):
        margin = np.array((np.clip(np.percentile(border[0], 10), 16, 40), *BLACK_YUV[1:]))
    y, u, v = (cv2.absdiff(plane, np.full_like(plane, level)) for plane, level in zip(thumbnail, margin, strict=True))
    differs = cv2.max(cv2.max(u, v), y * (thumbnail[0] > 16 + MARGIN_TOLERANCE)) > MARGIN_TOLERANCE
    return differs.view(np.uint8)  # type: ignore[no-any-return]


def largest_patch(mask: Image) -> Image:
    """The largest connected area once text and lines are gone; empty if it is too small to be a picture."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(_opened(mask), connectivity=4)
    areas = stats[1:, cv2.CC_STAT_AREA]
    if count == 1 or areas.max() < LEAST_PICTURE_SHARE * mask.size:
        return np.zeros(mask.shape, np.uint8)
    return (labels == 1 + areas.argmax()).view(np.uint8)  # type: ignore[no-any-return]


def bounds(mask: Image) -> Rect | None:
    x, y, width, height = cv2.boundingRect(mask)
    return (x, y, x + width, y + height) if width else None


def _opened(mask: Image) -> Image:
    side = min(mask.shape) // 30 | 1
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
