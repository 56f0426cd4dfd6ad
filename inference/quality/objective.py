"""Objective quality, from sharpness, light and glare. Each part is a share of the ideal, from 0 to 1."""

from dataclasses import dataclass

import cv2
import numpy as np

from inference.pixels import Image
from inference.quality.field import Field
from inference.quality.filters import eroded, ramp

TILES = 14
LEAST_TILES = 4
# Second differences along rows, columns and both diagonals. Motion leaves one direction smooth.
_CURVATURES = tuple(
    np.array(kernel, np.float32)
    for kernel in (
        [[1, -2, 1]],
        [[1], [-2], [1]],
        [[0.56, 0, 0], [0, -1.12, 0], [0, 0, 0.56]],
        [[0, 0, 0.56], [0, -1.12, 0], [0.56, 0, 0]],
    )
)
# Immerkær's noise mask (1996), scaled so that white noise gives its standard deviation.
_GRAIN = np.array([1, -2, 1], np.float32) * np.float32((np.pi / 2) ** 0.25 / 6**0.5)
# What noise of one grey level adds to the fine curvature: 0.17 if it is white, and more once a codec has smoothed it.
GRAIN_CURVATURE = 0.27
TEXTURE_GRAIN = 1.1
HALF_SHARP, SHARPNESS_POWER = 0.013, 2.5
HALF_LIT_LUMA = 45
HALF_GRAINY = 3.5
HALF_GLARE_SHARE = 0.25
GLARE_LUMAS = (215, 245)
BLACK = 5


@dataclass(frozen=True)
class Clarity:
    sharpness: float
    light: float
    no_glare: float

    @property
    def whole(self) -> float:
        """A product, since any one fault is enough to hide the mucosa."""
        return self.sharpness * self.light * self.no_glare


def clarity_of(field: Field) -> Clarity:
    # The edges of glare would pass for detail, and plain black for blur.
    tiles = Tiles(field.inner & eroded(((field.luma > BLACK) & (field.luma < GLARE_LUMAS[1])).view(np.uint8), 9))
    if tiles.used.sum() < LEAST_TILES:
        return Clarity(0, _light(field, 0), _no_glare(field)) if field.inner.any() else Clarity(0, 0, 1)
    fine = cv2.GaussianBlur(field.luma, (5, 5), 1.0)
    curvatures = np.array([tiles.means(np.abs(cv2.filter2D(fine, -1, kernel))) for kernel in _CURVATURES])
    # Crisp texture answers the noise mask too, but far less for its curvature than noise does.
    speckle = tiles.means(np.abs(cv2.sepFilter2D(field.luma, -1, _GRAIN, _GRAIN)))
    unexplained = speckle**2 - (TEXTURE_GRAIN * curvatures.mean(0)) ** 2
    grain = max(0.0, float(np.quantile(unexplained, 0.3))) ** 0.5
    floor = GRAIN_CURVATURE * float(np.quantile(speckle, 0.3))
    return Clarity(_sharpness(fine, curvatures, tiles, floor), _light(field, grain), _no_glare(field))


class Tiles:
    """Means over a grid. Ranks and logarithms of these keep text, glints and single edges from deciding a score."""

    def __init__(self, mask: Image) -> None:
        self.mask = mask.astype(np.float32)
        self.cover = cv2.resize(self.mask, (TILES, TILES), interpolation=cv2.INTER_AREA)
        self.used = self.cover > 0.2

    def means(self, values: Image) -> Image:
        totals = cv2.resize(values * self.mask, (TILES, TILES), interpolation=cv2.INTER_AREA)
        return np.asarray(totals[self.used] / self.cover[self.used])


def _sharpness(fine: Image, curvatures: Image, tiles: Tiles, floor: float) -> float:
    """Fine detail in the smoothest direction, partly as a share of coarse detail, which blur spares.

    Fine detail alone would call smooth mucosa blurred. The share alone would rise again once only noise is left.
    """
    level = tiles.means(fine) + 30
    curvatures = np.sqrt(np.maximum(curvatures**2 - floor**2, (0.3 * curvatures) ** 2))
    coarse = tiles.means(np.abs(fine - cv2.blur(fine, (9, 9))))
    detail = _log_mean(curvatures / level).min() - 0.35 * _log_mean(coarse / level)
    return float(1 / (1 + (HALF_SHARP / np.exp(detail)) ** SHARPNESS_POWER))


def _log_mean(values: Image) -> Image:
    """The highest sixth are capped: in a blurred picture they are text, which stays sharp."""
    logs = np.sort(np.log(values + 1e-4))
    return np.asarray(np.minimum(logs, logs[..., 5 * logs.shape[-1] // 6, None]).mean(-1))


def _light(field: Field, grain: float) -> float:
    """How much of the picture is well lit. Grain counts too: it is what the processor's gain makes of weak light."""
    luma = field.luma[::2, ::2][field.shown[::2, ::2] > 0]
    lit = 1 - 1 / (1 + (luma / HALF_LIT_LUMA) ** 2 * (luma / HALF_LIT_LUMA))
    # Every lumen is dark, so the first losses cost little.
    return float(np.sin(lit.mean() * np.pi / 2) ** 1.5 / (1 + (grain / HALF_GRAINY) ** 2))


def _no_glare(field: Field) -> float:
    """Glints, and areas burnt to white."""
    share = ramp(field.luma[::2, ::2][field.shown[::2, ::2] > 0], *GLARE_LUMAS).mean()
    return float(1 / (1 + (share / HALF_GLARE_SHARE) ** 1.5))
