"""Whether a confocal frame is qualified: not too dark, not too bright, and with tissue structure to see."""

import cv2
import numpy as np

from inference.quality.field import Field
from inference.quality.objective import Tiles

DARK, BRIGHT = 25, 225
LEAST_CONTRAST = 0.008
LEAST_OVER_GRAIN = 0.2
LEAST_READABLE_SHARE = 0.6


def is_qualified(field: Field) -> bool:
    """Cell borders run in every direction. The streaks of a moving probe run in one, and grain averages out."""
    tiles = Tiles(field.inner)
    if not tiles.used.any():
        return False
    cells = cv2.GaussianBlur(field.luma, (0, 0), 1.2)
    borders = cells - cv2.GaussianBlur(cells, (0, 0), 3)
    across, down = (cv2.Sobel(borders, -1, *order, scale=1 / 4) for order in ((1, 0), (0, 1)))
    xx, yy, xy = (tiles.means(each) for each in (across * across, down * down, across * down))
    weakest = np.sqrt(np.maximum(0, (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)))
    level, grain = tiles.means(field.luma), tiles.grain(field.luma)
    visible = (weakest > LEAST_CONTRAST * level) & (weakest > LEAST_OVER_GRAIN * grain)
    return bool((visible & (level > DARK) & (level < BRIGHT)).mean() >= LEAST_READABLE_SHARE)
