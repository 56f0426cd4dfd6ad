"""Arithmetic on boxes, as (x1, y1, x2, y2), and on runs of frames."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Box = Sequence[float]


def iou(a: Box, b: Box) -> float:
    shared = _shared(a, b)
    return shared and shared / (_area(a) + _area(b) - shared)


def runs(flags: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Start and end (exclusive) of each unbroken run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def closed(flags: NDArray[np.bool_], gap: int) -> NDArray[np.bool_]:
    """With each gap of up to that length between true values filled in."""
    result = flags.copy()
    for start, end in runs(~flags):
        result[start:end] = start > 0 and end < len(flags) and end - start <= gap
    return result


def share_inside(box: Box, area: Box) -> float:
    return _shared(box, area) / _area(box)


def hull(boxes: Sequence[Box], margin: float, width: int, height: int) -> tuple[int, int, int, int]:
    """The whole pixels that hold all the boxes and a margin, within the picture."""
    x1, y1, x2, y2 = zip(*boxes, strict=True)
    return (
        max(0, int(min(x1) - margin)),
        max(0, int(min(y1) - margin)),
        min(width, math.ceil(max(x2) + margin)),
        min(height, math.ceil(max(y2) + margin)),
    )


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _shared(a: Box, b: Box) -> float:
    return max(0.0, min(a[2], b[2]) - max(a[0], b[0])) * max(0.0, min(a[3], b[3]) - max(a[1], b[1]))
