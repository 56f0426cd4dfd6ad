"""Tells a collapsed lumen: creases that run together like spokes, with no opening where they meet."""

import cv2
import numpy as np

from inference.quality.field import Field
from inference.quality.filters import eroded, square

SIDE = 56
LUMEN_SIDE, LUMEN_SHADE = 11, 0.5
CREASE_DEPTH = 0.06
LEAST_CREASE_SHARE = 0.04
LEAST_CONVERGENCE = 0.25
HUB_RADIUS = 5
MOST_POINTS = 300


def is_open(field: Field) -> bool:
    """A wall seen face on has no lumen and no spokes. It counts as open, since its mucosa can be inspected."""
    return _convergence(field) < LEAST_CONVERGENCE


def _convergence(field: Field) -> float:
    """1 where every crease points at one place; 0 where there is an opening, or too few creases to tell."""
    luma = cv2.resize(field.luma, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    inner = eroded(cv2.resize(field.shown, (SIDE, SIDE), interpolation=cv2.INTER_NEAREST_EXACT), 5)
    if not inner.any():
        return 0
    if eroded(inner & (luma < LUMEN_SHADE * np.median(luma[inner > 0])), LUMEN_SIDE).any():
        return 0
    filled = cv2.morphologyEx(luma, cv2.MORPH_CLOSE, square(5))
    depth = (filled - luma) / (filled + 20) * inner
    rows, columns = np.nonzero(depth > CREASE_DEPTH)
    if len(rows) < LEAST_CREASE_SHARE * inner.sum():
        return 0
    step = 1 + len(rows) // MOST_POINTS
    rows, columns = rows[::step], columns[::step]
    across, down = (cv2.Sobel(luma, -1, *order) for order in ((1, 0), (0, 1)))
    # As a complex number with twice its angle, a direction is the same as its opposite.
    twice = sum(
        unit * cv2.blur(part, (3, 3))[rows, columns]
        for unit, part in ((1, down * down - across * across), (-2j, across * down))
    )
    along = (twice / (np.abs(twice) + 1e-6) * depth[rows, columns]).astype(np.complex64)
    grid = np.arange(SIDE // 4, SIDE - SIDE // 5, 5)
    rays = (columns + 1j * rows).astype(np.complex64) - (grid + 1j * grid[:, None]).astype(np.complex64).reshape(-1, 1)
    bearings = rays * (1 / np.maximum(np.abs(rays), HUB_RADIUS))
    axes = bearings * bearings
    agreement = (along * axes.conj()).real
    # A few creases, or parallel ones, all point at some place too, but not from every side.
    one_sided = np.abs((agreement * bearings).sum(1)) + np.abs((agreement * axes).sum(1))
    return float((agreement.sum(1) - 0.5 * one_sided).max() / np.abs(along).sum())
