"""Runs of frames."""

import numpy as np
from numpy.typing import NDArray

from inference.measurement import FPS

# Between two patients the scope is out for minutes. Within one examination it is out for seconds.
SHORTEST_BREAK_S = 120
SHORTEST_EXAMINATION_S = 60


def stretches(mask: NDArray[np.bool_]) -> list[tuple[float, float]]:
    """The start and end, in seconds, of each run of true frames."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)) / FPS
    return [(float(start), float(end)) for start, end in edges.reshape(-1, 2)]


def break_between_patients(inside: NDArray[np.bool_]) -> float | None:
    """The middle of the first long stretch outside that has an examination on either side of it."""
    for start_s, end_s in stretches(~inside):
        if end_s - start_s >= SHORTEST_BREAK_S:
            sides = inside[: round(start_s * FPS)].sum(), inside[round(end_s * FPS) :].sum()
            if min(sides) >= SHORTEST_EXAMINATION_S * FPS:
                return round((start_s + end_s) / 2, 1)
    return None
