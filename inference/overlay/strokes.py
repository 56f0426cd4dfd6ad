"""Checks a proposed box at twice the detector's resolution: do straight strokes of one ink lie along its sides?

Each side is averaged lengthwise in five places. A stroke is a band in such a profile that differs, in the same
direction, from what lies on both sides of it. An edge, such as an inset's, differs on one side only.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from inference.geometry import hull
from inference.pixels import BLACK_YUV, Image
from inference.video.planes import Planes

# Lengths are in pixels of the doubled thumbnail.
WIDTHS = np.array([1, 2, 3, 4, 5, 6, 8, 10, 13])
ARM = (3, 12)
ENDS, QUARTERS, MIDDLE = np.s_[0:2], np.s_[2:4], np.s_[4:5]
OPACITIES = np.array([1, 0.75, 0.55, 0.4, 0.25, 0.1])[:, None, None]
# Tissue varies much less in colour than in brightness.
CHANNEL_WEIGHTS = np.array([1, 2, 2], np.float32)
LEAST_CONTRAST = 5.0
INK_TOLERANCE = 0.5
SURE = 0.88
# In thumbnail pixels and grey levels: a box under both is easily mimicked by a bubble's rim.
SMALL_SIDE, BOLD_CONTRAST = 36, 50


@dataclass(frozen=True)
class Strokes:
    box: tuple[float, ...]
    """The strokes' outer edge, in thumbnail pixels."""
    shape: str
    yuv: tuple[float, ...]
    middle_yuv: tuple[float, ...]
    """The colour at the middles of the sides, which a marker of any closed shape touches."""
    arms: int
    """Of the two halves of each side, how many hold a stroke in the ink that most of them share."""
    contrast: float

    def confirm(self, confidence: float) -> bool:
        """Six arms are three corners. Where the detector is very sure, fewer will do: codecs drop thin strokes."""
        x1, y1, x2, y2 = self.box
        if confidence < SURE and min(x2 - x1, y2 - y1) < SMALL_SIDE and self.contrast < BOLD_CONTRAST:
            return False
        return self.arms >= (6 if confidence < SURE else 4 if self.shape == "rectangle" else 5)


def trace(planes: Planes, box: Sequence[float], scale: int) -> Strokes:
    """`box` is in the pixels of the thumbnail of that scale."""
    step = max(1, scale // 2)
    zoom = scale // step
    x1, y1, x2, y2 = (round(side * zoom) for side in box)
    x2, y2 = max(x2, x1 + 8), max(y2, y1 + 8)
    shorter = min(x2 - x1, y2 - y1)
    slack, widths = round(4 + 0.03 * shorter), WIDTHS[: max(3, np.searchsorted(WIDTHS, shorter / 7))]
    reach = slack + 2
    patch = _patch(planes, (x1 - reach, y1 - reach, x2 + reach, y2 + reach), step)
    across = patch.transpose(1, 0, 2)
    sides = (side[: 2 * reach + widths[-1], reach:-reach] for side in (across, patch, across[::-1], patch[::-1]))
    contrast, colour, behind = _bands(np.array([_profiles(side, zoom / 2) for side in sides]), widths, 2 * slack + 1)
    # The square root keeps one bright glint from outweighing faint strokes.
    merit = np.sqrt(contrast).sum(1)
    width = merit.max(2).sum(0).argmax()
    starts = merit[:, width].argmax(1)
    contrast, colour, behind = (each[np.arange(4), :, width, starts] for each in (contrast, colour, behind))
    # A rounded or hidden corner is made up for by a side that runs on, straight, to its middle.
    along = np.minimum(contrast[:, QUARTERS], contrast[:, MIDDLE])
    arms, at_end = np.maximum(contrast[:, ENDS], along), (contrast[:, ENDS] > along)[..., None]
    inks, grounds = (np.where(at_end, each[:, ENDS], each[:, QUARTERS]).reshape(8, 3) for each in (colour, behind))
    inward = np.where(arms.max(1) >= LEAST_CONTRAST, starts - slack, 0) * (1, 1, -1, -1)
    return Strokes(
        box=tuple(((np.array([x1, y1, x2, y2]) + inward) / zoom).tolist()),
        shape="rectangle" if _median(along.ravel()) > 0.4 * _median(arms.ravel()) else "brackets",
        yuv=tuple(_median(inks).tolist()),
        middle_yuv=tuple(_median(colour[:, -1]).tolist()),
        arms=_count_alike(arms.ravel(), inks, grounds),
        contrast=float(_median(arms.ravel())),
    )


def _patch(planes: Planes, area: tuple[int, ...], step: int) -> Image:
    """Rows × columns × YUV of that area, black beyond the frame."""
    x1, y1, x2, y2 = hull([area], 0, planes.y.shape[1] // step, planes.y.shape[0] // step)
    x1, y1 = min(x1 - x1 % 2, x2 - 2), min(y1 - y1 % 2, y2 - 2)
    inside = cv2.merge(tuple(planes.crop(x1 * step, y1 * step, x2 * step, y2 * step).thumbnail(step)))
    shift = np.array([(1, 0, x1 - area[0]), (0, 1, y1 - area[1])], np.float32)
    size = (area[2] - area[0], area[3] - area[1])
    return cv2.warpAffine(inside, shift, size, flags=cv2.INTER_NEAREST, borderValue=BLACK_YUV)


def _profiles(side: Image, unit: float) -> list[Image]:
    """Outside to inside, at the side's ends, its quarters and its middle."""
    length = side.shape[1]
    far = max(2, min(round(ARM[1] * unit), length * 2 // 5))
    near, half = min(round(ARM[0] * unit), far - 1), max(1, length // 16)
    places = [(near, far), (length - far, length - near)]
    places += [(centre - half, centre + half) for centre in (length // 4, length - length // 4, length // 2)]
    return [cv2.reduce(side[:, start:end], 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F)[:, 0] for start, end in places]


def _bands(profiles: Image, widths: Image, positions: int) -> tuple[Image, Image, Image]:
    """Contrast, colour and background of a band of each width at each position. A pixel beside it is left for blur."""
    starts = np.arange(positions) + 2
    ends = starts + widths[:, None]
    sums = profiles.cumsum(2)
    colour = (sums[:, :, ends - 1] - sums[:, :, None, starts - 1]) / widths[:, None, None].astype(np.float32)
    outer, inner = colour - profiles[:, :, None, starts - 2], colour - profiles[:, :, ends + 1]
    common = np.maximum(np.minimum(outer, inner), 0) + np.minimum(np.maximum(outer, inner), 0)
    return np.sqrt(common**2 @ CHANNEL_WEIGHTS**2), colour, colour - (outer + inner) / 2


def _count_alike(contrast: Image, colours: Image, grounds: Image) -> int:
    """One ink at one opacity gives each arm the colour `opacity × ink + (1 - opacity) × background`."""
    laid = colours - (1 - OPACITIES) * grounds
    misfit = np.linalg.norm((laid - _median(laid.transpose(1, 0, 2))[:, None]) * CHANNEL_WEIGHTS, axis=2)
    fits = misfit < INK_TOLERANCE * np.maximum(contrast, _median(contrast))
    return int((fits & (contrast >= LEAST_CONTRAST)).sum(1).max())


def _median(values: Image) -> Image:
    """Along the first axis, whose length is even. NumPy's own takes several times as long on so few."""
    ordered, half = np.sort(values, 0), len(values) // 2
    return (ordered[half - 1] + ordered[half]) / 2  # type: ignore[no-any-return]
