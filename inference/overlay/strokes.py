"""Checks a proposed box at twice the detector's resolution: do straight strokes of one width lie along its sides?

Each side is averaged lengthwise at both ends and in the middle. A stroke is a band in those profiles that differs
from what lies on both sides of it, in the same direction. An edge, such as an inset's, differs on one side only.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from inference.geometry import hull
from inference.pixels import BLACK_YUV, Image
from inference.video.planes import Planes

# Lengths are in pixels of the doubled thumbnail.
WIDTHS = np.array([1, 2, 3, 4, 5, 6, 8, 10, 13])
ARM = (3, 12)
# Tissue varies much less in colour than in brightness.
CHANNEL_WEIGHTS = np.array([1, 2, 2], np.float32)
LEAST_CONTRAST = 7.0
LEAST_ARMS = 6


@dataclass(frozen=True)
class Strokes:
    box: tuple[float, ...]
    """The strokes' outer edge, in thumbnail pixels."""
    shape: str
    yuv: tuple[float, ...]
    middle_yuv: tuple[float, ...]
    """The colour at the middles of the sides, which a marker of any closed shape touches."""
    arms: Image
    """The contrast of each side at each of its ends."""
    colours: Image
    backs: Image
    width: int

    @property
    def are_drawn(self) -> bool:
        return bool((self.arms >= LEAST_CONTRAST).sum() >= LEAST_ARMS)


def trace(planes: Planes, box: tuple[float, ...], scale: int) -> Strokes:
    """`box` is in the pixels of the thumbnail of that scale."""
    step = max(1, scale // 2)
    zoom = scale // step
    slack = round(4 + 0.03 * min(box[2] - box[0], box[3] - box[1]) * zoom)
    reach = slack + 2
    depth = 2 * reach + WIDTHS[-1]
    x1, y1, x2, y2 = (round(side * zoom) for side in box)
    patch = _patch(planes, (x1 - reach, y1 - reach, x2 + reach, y2 + reach), step, depth)
    rows, columns = y2 - y1 + 2 * reach, x2 - x1 + 2 * reach
    across, down = patch.transpose(1, 0, 2), patch
    sides = (
        across[depth:][:depth, depth + reach : depth + rows - reach],
        down[depth:][:depth, depth + reach : depth + columns - reach],
        across[::-1][depth:][:depth, depth + reach : depth + rows - reach],
        down[::-1][depth:][:depth, depth + reach : depth + columns - reach],
    )
    profiles = np.array([_profiles(side, zoom / 2) for side in sides])
    contrast, colour, back = _bands(profiles, 2 * slack + 1)
    # The square root keeps one bright glint from outweighing faint strokes.
    merit = np.sqrt(contrast).sum(1)
    width = merit.max(2).sum(0).argmax()
    each, starts = np.arange(4), merit[:, width].argmax(1)
    contrast, colour, back = (
        contrast[each, :, width, starts],
        colour[each, :, width, starts],
        back[each, :, width, starts],
    )
    ends, middles = contrast[:, :2], contrast[:, 2]
    arms = np.maximum(ends, middles[:, None])
    inward = np.where(arms.max(1) >= LEAST_CONTRAST, starts - slack, 0) * (1, 1, -1, -1)
    return Strokes(
        box=tuple(((np.array([x1, y1, x2, y2]) + inward) / zoom).tolist()),
        shape="rectangle" if np.sort(middles)[2] > 0.4 * np.sort(ends, None)[4] else "brackets",
        yuv=tuple(np.sort(colour[:, :2].reshape(8, 3), 0)[3:5].mean(0).tolist()),
        middle_yuv=tuple(np.sort(colour[:, 2], 0)[1:3].mean(0).tolist()),
        arms=arms,
        colours=colour,
        backs=back,
        width=int(WIDTHS[width]),
    )


def _patch(planes: Planes, area: tuple[int, ...], step: int, border: int) -> Image:
    """Rows × columns × YUV of that area and a border, black beyond the frame."""
    x1, y1, x2, y2 = hull([area], 0, planes.y.shape[1] // step, planes.y.shape[0] // step)
    x1, y1 = x1 - x1 % 2, y1 - y1 % 2
    inside = cv2.merge(tuple(planes.crop(x1 * step, y1 * step, x2 * step, y2 * step).thumbnail(step)))
    spare = (y1 - area[1], area[3] - y2, x1 - area[0], area[2] - x2)
    top, bottom, left, right = (max(0, side + border) for side in spare)
    return cv2.copyMakeBorder(inside, top, bottom, left, right, cv2.BORDER_CONSTANT, value=BLACK_YUV)


def _profiles(side: Image, unit: float) -> list[Image]:
    """Outside to inside, at the side's start, end and middle."""
    length = side.shape[1]
    far = max(2, min(round(ARM[1] * unit), length * 2 // 5))
    near, half = min(round(ARM[0] * unit), far - 1), max(1, length // 20)
    parts = (side[:, near:far], side[:, length - far : length - near], side[:, length // 2 - half : length // 2 + half])
    return [part.sum(1, np.float32) / part.shape[1] for part in parts]


def _bands(profiles: Image, positions: int) -> tuple[Image, Image, Image]:
    """Contrast and colour of a band of each width at each position. One pixel beside it is skipped, for blur."""
    starts = np.arange(positions) + 2
    ends = starts + WIDTHS[:, None]
    sums = profiles.cumsum(2)
    colour = (sums[:, :, ends - 1] - sums[:, :, None, starts - 1]) / WIDTHS[:, None, None].astype(np.float32)
    outer, inner = colour - profiles[:, :, None, starts - 2], colour - profiles[:, :, ends + 1]
    common = np.maximum(np.minimum(outer, inner), 0) + np.minimum(np.maximum(outer, inner), 0)
    return np.sqrt(common**2 @ CHANNEL_WEIGHTS**2), colour, colour - (outer + inner) / 2
