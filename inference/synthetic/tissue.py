"""Drawn mucosa. It need not look real, only hold what can be mistaken for a marker: folds, vessels, glare, tools."""

import colorsys

import cv2
import numpy as np
from numpy.random import Generator

from inference.pixels import Image, Rgb

# Ranges of hue, saturation and value.
WHITE_LIGHT = ((-0.03, 0.09), (0.3, 0.8), (0.6, 1.0))
NARROW_BAND = ((0.08, 0.4), (0.25, 0.6), (0.5, 0.9))
DYE = ((0.48, 0.63), (0.25, 0.85), (0.35, 0.8))
STOOL = ((0.08, 0.17), (0.6, 0.95), (0.45, 0.9))
BLOOD = ((-0.03, 0.01), (0.7, 0.95), (0.3, 0.75))
ANY = ((0.0, 1.0), (0.0, 0.9), (0.2, 1.0))
Palette = tuple[tuple[float, float], ...]


def pick_colour(rng: Generator, palette: Palette = ANY) -> Rgb:
    hue, saturation, value = (rng.uniform(*span) for span in palette)
    red, green, blue = colorsys.hsv_to_rgb(hue % 1, saturation, value)
    return round(255 * red), round(255 * green), round(255 * blue)


def draw_tissue(rng: Generator, side: int, palette: Palette = WHITE_LIGHT, dyed: bool = False) -> Image:
    """A square RGB picture."""
    tissue: Image = np.full((side, side, 3), pick_colour(rng, palette), np.uint8)
    _stain(rng, tissue, pick_colour(rng, palette), int(rng.integers(3, 9)), 0, 0.7)
    _draw_vessels(rng, tissue)
    for stain, chance in ((STOOL, 0.3), (BLOOD, 0.15), (DYE, float(dyed))):
        if rng.random() < chance:
            level = rng.uniform(-0.8, 0.3) if stain is DYE else rng.uniform(0.5, 1.5)
            _stain(rng, tissue, pick_colour(rng, stain), int(rng.integers(4, 20)), level, rng.uniform(1, 12))
    light = cv2.cvtColor(_light(rng, side), cv2.COLOR_GRAY2RGB)
    tissue = cv2.multiply(tissue, light, dtype=cv2.CV_8U)
    _draw_objects(rng, tissue)
    _draw_glare(rng, tissue)
    soft = cv2.GaussianBlur(tissue, (0, 0), rng.uniform(0.6, 2))
    # Processors sharpen, which rings every bright speck with a dark line.
    sharpness = rng.choice([0, 1, 1, 1.6, 2.5])
    return cv2.addWeighted(tissue, sharpness, soft, 1 - sharpness, 0)


def _field(rng: Generator, side: int, cells: int) -> Image:
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), (side, side), interpolation=cv2.INTER_CUBIC)


def _stain(rng: Generator, tissue: Image, colour: Rgb, cells: int, level: float, steepness: float) -> None:
    side = len(tissue)
    depth = _field(rng, side, cells) + 0.25 * _field(rng, side, cells * 5) - level
    cover = (depth * np.float32(steepness)).clip(0, 0.9).astype(np.float32)
    cv2.blendLinear(np.full_like(tissue, colour), tissue, cover, 1 - cover, tissue)


def _wander(rng: Generator, start: Image, steps: int, stride: float, bend: float) -> Image:
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, bend, steps))
    return np.asarray(start + np.cumsum(stride * np.stack([np.cos(heading), np.sin(heading)], 1), 0), np.int32)


def _draw_vessels(rng: Generator, tissue: Image) -> None:
    side = len(tissue)
    veined = tissue.copy()
    colour = pick_colour(rng, BLOOD)
    for _ in range(rng.choice([0, 8, 25, 60])):
        path = _wander(rng, rng.uniform(0, side, 2), int(rng.integers(5, 35)), side / 90, rng.uniform(0.1, 0.6))
        cv2.polylines(veined, [path], False, colour, int(rng.choice([1, 1, 1, 2, 3])), cv2.LINE_AA)
    strength = rng.uniform(0.1, 0.55)
    cv2.addWeighted(veined, strength, tissue, 1 - strength, 0, tissue)


def _light(rng: Generator, side: int) -> Image:
    """Brightness: a dark lumen, ringed by folds that each rise slowly and end in a sharp shadow."""
    across = np.linspace(0, 1, side, dtype=np.float32)
    centre_x, centre_y = rng.uniform(0.1, 0.9, 2).tolist()
    distance = np.sqrt((across - centre_x) ** 2 * rng.uniform(0.4, 2) + (across[:, None] - centre_y) ** 2)
    distance += _field(rng, side, int(rng.integers(3, 8))) * rng.uniform(0.01, 0.09)
    lumen = (distance / rng.uniform(0.05, 0.6) + rng.uniform(-0.15, 0.6)).clip(0.04, 1)
    phase = np.sqrt(np.abs(distance)) * rng.uniform(2, 14)
    phase -= np.floor(phase)
    depth = (_field(rng, side, 5) * 0.25 + rng.uniform(0, 0.5)).clip(0, 0.7)
    folds = 1 - depth * phase ** float(rng.choice([1, 3, 10]))
    grain = _field(rng, side, side // int(rng.integers(2, 9))) * rng.uniform(0, 0.07)
    shade = _field(rng, side, 4) * rng.uniform(0.03, 0.25)
    return np.asarray(lumen * folds * (rng.uniform(0.8, 1.3) + shade + grain), np.float32)


def _draw_objects(rng: Generator, tissue: Image) -> None:
    side = len(tissue)
    shown = tissue.copy()
    for _ in range(rng.choice([0, 0, 1, 3])):
        centre, axes = rng.integers(0, side, 2).tolist(), rng.integers(side // 40, side // 6, 2).tolist()
        angle, under = rng.uniform(0, 180), tissue[centre[1], centre[0]]
        cv2.ellipse(shown, centre, axes, angle, 0, 360, (under * rng.uniform(0.8, 1.4)).tolist(), -1, cv2.LINE_AA)
        cv2.ellipse(shown, centre, axes, angle, 0, rng.uniform(120, 330), (under * 0.4).tolist(), 2, cv2.LINE_AA)
    foam = rng.uniform(0, side, 2)
    for _ in range(rng.choice([0, 0, 0, 4, 40])):
        centre = rng.normal(foam, side / 9).astype(int).tolist()
        radius = int(rng.exponential(side / 70)) + 2
        cv2.circle(shown, centre, radius, (int(rng.integers(60, 240)),) * 3, 1, cv2.LINE_AA)
    if rng.random() < 0.15:
        tip, base = rng.integers(side // 4, 3 * side // 4, 2).tolist(), (int(rng.integers(side)), side)
        cv2.line(shown, base, tip, pick_colour(rng), int(rng.integers(4, side // 12)), cv2.LINE_AA)
        cv2.polylines(shown, [_wander(rng, np.array(tip), 20, side / 40, 0.4)], False, (200,) * 3, 1, cv2.LINE_AA)
    strength = rng.uniform(0.4, 1)
    cv2.addWeighted(shown, strength, tissue, 1 - strength, 0, tissue)


def _draw_glare(rng: Generator, tissue: Image) -> None:
    side = len(tissue)
    for _ in range(rng.choice([0, 2, 6, 14])):
        spots = _wander(rng, rng.uniform(0, side, 2), int(rng.integers(1, 14)), rng.uniform(2, side / 40), 0.5)
        # A moving scope with sequential lighting leaves coloured glare.
        colour = pick_colour(rng, ((0, 1), (0, 0.8 if rng.random() < 0.15 else 0.12), (0.9, 1)))
        if rng.random() < 0.25:
            cv2.polylines(tissue, [spots], False, colour, int(rng.integers(1, 4)), cv2.LINE_AA)
            continue
        angle = rng.uniform(0, 180)
        for spot in (spots + rng.integers(-5, 6, spots.shape)).tolist():
            axes = (int(rng.exponential(side / 170)) + 1, int(rng.exponential(side / 400)))
            cv2.ellipse(tissue, spot, axes, angle + rng.normal(0, 20), 0, 360, colour, -1, cv2.LINE_AA)
