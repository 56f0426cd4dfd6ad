"""Whether a confocal frame is qualified: not too dark, not too bright, and with tissue structure to see."""

import cv2
import numpy as np

from inference.quality.field import Field
from inference.quality.objective import Tiles

DARK, BRIGHT = 28, 225
# The slope of cell borders: as a share of the brightness, of the speckle, and of itself in its weakest direction.
LEAST_CONTRAST, LEAST_OVER_SPECKLE, LEAST_CROSSWISE = 0.025, 1.2, 0.25
LEAST_READABLE_SHARE = 0.6


def is_qualified(field: Field) -> bool:
    """Cell borders run in every direction. The streaks of a moving probe run in one, and speckle averages out."""
    tiles, luma = Tiles(field.inner), field.luma
    if not tiles.used.any():
        return False
    borders = cv2.GaussianBlur(luma, (0, 0), 1.5) - cv2.GaussianBlur(luma, (0, 0), 4)
    across, down = (cv2.Sobel(borders, -1, *order, scale=1 / 4) for order in ((1, 0), (0, 1)))
    xx, yy, xy = (tiles.means(each) for each in (across * across, down * down, across * down))
    slope = np.sqrt(xx + yy)
    crosswise = np.sqrt(np.maximum(0, (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)))
    level, speckle = tiles.means(luma), np.sqrt(tiles.means((luma - cv2.GaussianBlur(luma, (0, 0), 1)) ** 2))
    visible = slope > np.maximum(LEAST_CONTRAST * level, LEAST_OVER_SPECKLE * speckle)
    readable = visible & (crosswise > LEAST_CROSSWISE * slope) & (level > DARK) & (level < BRIGHT)
    return bool(readable.mean() >= LEAST_READABLE_SHARE)
