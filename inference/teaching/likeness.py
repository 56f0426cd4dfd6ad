"""Near-duplicate pictures, by perceptual hash."""

from collections.abc import Iterable

import cv2
import numpy as np

from inference.overlay.layout import bounds, largest_patch, lit_mask
from inference.pixels import Image

NEAR_BITS = 6


def perceptual_hash(thumbnail: Image) -> int:
    """64 bits: which of the endoscopic picture's lowest frequencies are above their median (Zauner 2010)."""
    x1, y1, x2, y2 = bounds(largest_patch(lit_mask(thumbnail))) or (0, 0, thumbnail.shape[2], thumbnail.shape[1])
    # The middle only: the field of view's dark corners are the same in every picture.
    across, down = (x2 - x1) // 8, (y2 - y1) // 8
    middle = thumbnail[0, y1 + down : y2 - down, x1 + across : x2 - across]
    low = cv2.dct(cv2.resize(middle, (32, 32), interpolation=cv2.INTER_AREA).astype(np.float32))[:8, :8]
    return int.from_bytes(np.packbits(low > np.median(low)).tobytes())


def has_near_duplicate(picture: int, others: Iterable[int], bits: int = NEAR_BITS) -> bool:
    return any((picture ^ other).bit_count() <= bits for other in others)
