"""Near-duplicate pictures, by perceptual hash."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from inference.overlay.layout import bounds, largest_patch, lit_mask
from inference.pixels import Image
from inference.video.planes import planes_of
from inference.video.timeline import pictures

NEAR_BITS = 6
HASHED_SIDE = 320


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


def hash_of_still(path: Path) -> int:
    """Of a picture file, or of a video's first picture."""
    with closing(pictures([path], threads=1)) as decoded:
        planes = planes_of(next(decoded).frame)
        return perceptual_hash(planes.thumbnail(planes.scale_for(HASHED_SIDE)))


def near_pairs(hashes: Sequence[int], bits: int = NEAR_BITS) -> list[tuple[int, int, int]]:
    """Each pair of places whose hashes lie within that Hamming distance, and the distance."""
    values = np.array(hashes, np.uint64)
    pairs = []
    for first, value in enumerate(values):
        distances = np.bitwise_count(values[first + 1 :] ^ value)
        pairs += [(first, first + 1 + at, int(distances[at])) for at in np.flatnonzero(distances <= bits).tolist()]
    return pairs
