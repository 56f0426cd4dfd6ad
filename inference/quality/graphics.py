"""Takes boxes, labels and insets off the picture.

They are found by their own look, not by the detector, so no score depends on a detector or on how often a device fires.
"""

import cv2
import numpy as np

from inference.pixels import Image
from inference.quality.filters import eroded, square

# A drawn edge steps by this much, exactly along a row or column, for this many pixels. Tissue rarely does.
STROKE_STEP, STROKE_LENGTH = 14, 6
# By how much green or blue exceeds red in a colour that no tissue has.
FOREIGN_EXCESS = 60
# In grey levels, and as the cosine between the tint and the colour of the box's own stroke.
LEAST_TINT, TINT_LIKENESS = 8, 0.9


def without_graphics(rgb: Image, shown: Image) -> tuple[Image, Image, Image]:
    """The picture with its graphics painted over, what is shown less the insets, and where the graphics were."""
    side = len(rgb)
    red, green, blue = cv2.split(rgb)
    foreign = (cv2.subtract(cv2.max(green, blue), red) > FOREIGN_EXCESS).view(np.uint8)
    panels = cv2.dilate(eroded(foreign, side // 12), square(side // 12 + 6))
    # Dye can colour the whole picture; a panel never does.
    if cv2.countNonZero(panels) < 0.3 * panels.size:
        shown = shown & (1 - panels)
    else:
        foreign[:] = 0
    strokes = (_straight_edges(rgb) & eroded(shown, 3)) | foreign
    drawn = cv2.dilate(strokes, square(5)) & shown
    return _painted_over(_untinted(rgb, shown, drawn), shown, drawn), shown, drawn


def _untinted(rgb: Image, shown: Image, drawn: Image) -> Image:
    """Undoes the translucent fill of a box, which in green or yellow would pass for bile.

    A box round real stool differs from its surroundings too, but not on all four sides and toward its stroke's colour.
    """
    reach = len(rgb) // 16
    _, labels, stats, _ = cv2.connectedComponentsWithStats(shown & (1 - drawn), connectivity=4)
    for label, (x, y, width, height, area) in enumerate(stats.tolist()):
        if not label or min(width, height) < reach or not 0.6 * width * height < area < 0.4 * labels.size:
            continue
        sides = [
            _step(rgb, labels, label, np.s_[x : x + width], *end) for end in ((y, -reach), (y + height - 1, reach))
        ]
        sides += [
            _step(rgb.swapaxes(0, 1), labels.T, label, np.s_[y : y + height], *end)
            for end in ((x, -reach), (x + width - 1, reach))
        ]
        seen = np.array([side for side in sides if side is not None])
        if len(seen) < 3:
            continue
        tint, ink = np.median(seen, 0)
        strength = np.linalg.norm(tint)
        even = (seen[:, 0] @ tint > 0.3 * strength**2).all()
        if even and strength > LEAST_TINT and tint @ ink > TINT_LIKENESS * strength * np.linalg.norm(ink):
            rgb = np.where((labels == label)[..., None], (rgb - tint).clip(0, 255).astype(np.uint8), rgb)
    return rgb


def _step(rgb: Image, labels: Image, label: int, columns: slice, row: int, reach: int) -> Image | None:
    """How the inside of a box at one side, and its stroke, differ in colour from what lies beyond that side."""
    if not 0 <= row + reach < len(rgb):
        return None
    clear = (labels[row, columns] == label) & (labels[row + reach, columns] > 0)
    if clear.sum() < abs(reach) // 2:
        return None
    rows = np.arange(row, row + reach, np.sign(reach))
    steps = (rgb[rows, columns].astype(np.int16) - rgb[row + reach, columns])[:, clear].mean(1)
    # Folds change the brightness over so long a way, and hardly the colour.
    steps -= steps.mean(1, keepdims=True)
    return np.array([steps[0], steps[np.abs(steps).sum(1).argmax()]])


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
