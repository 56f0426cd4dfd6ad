"""What a monitor shows that is no alert. Each function draws one thing at random; `unit` is its scale in pixels."""

import string
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from inference.measurement import Rect
from inference.pixels import Image, Rgb
from inference.synthetic.markers import draw_text
from inference.synthetic.tissue import pick_colour

_GLYPHS = list(string.ascii_letters + string.digits * 3 + "  ::/.-[]LTEHF")


def picture_mask(rng: Generator, size: tuple[int, ...], picture: Rect) -> Image:
    """An endoscope's field of view: a rectangle whose corners are cut off straight or round."""
    x1, y1, x2, y2 = picture
    mask: Image = np.zeros(size, np.uint8)
    cut = int(min(x2 - x1, y2 - y1) * rng.choice([0, 0.08, 0.15, 0.25]))
    xs = (x1 + cut, x2 - cut, x2, x2, x2 - cut, x1 + cut, x1, x1)
    ys = (y1, y1, y1 + cut, y2 - cut, y2, y2, y2 - cut, y1 + cut)
    cv2.fillConvexPoly(mask, np.array([xs, ys]).T, 1)
    if rng.random() < 0.4:
        radius = int(max(x2 - x1, y2 - y1) * rng.uniform(0.5, 0.6))
        mask &= cv2.circle(np.zeros(size, np.uint8), ((x1 + x2) // 2, (y1 + y2) // 2), radius, 1, -1)
    return mask


def random_text(rng: Generator) -> str:
    return "".join(rng.choice(_GLYPHS, rng.integers(2, 14)))


def _place(rng: Generator, screen: Image) -> tuple[int, int]:
    return int(rng.integers(-10, screen.shape[1])), int(rng.integers(-10, screen.shape[0]))


def text_block(rng: Generator, screen: Image, rgb: Rgb, unit: int) -> None:
    x, y = _place(rng, screen)
    height = int(unit * rng.choice([4, 5, 6, 8, 11, 16]))
    rgb = rgb if rng.random() < 0.35 else (int(rng.integers(190, 256)),) * 3
    for line in range(rng.integers(1, 6)):
        draw_text(screen, random_text(rng), (x, y + line * height * 2), height, rgb, int(rng.integers(1, 3)))


def gauge(rng: Generator, screen: Image, rgb: Rgb, unit: int) -> None:
    x, y = _place(rng, screen)
    side = int(unit * rng.uniform(2.5, 8))
    rgb = rgb if rng.random() < 0.5 else (230, 230, 230)
    for step in range(rng.integers(1, 8)):
        left = x + step * (side + 2 * unit)
        cv2.rectangle(screen, (left, y), (left + side, y + side), rgb, -1)


def inset(rng: Generator, screen: Image, rgb: Rgb, unit: int) -> None:
    """A filled panel, such as the scope-position view."""
    x, y = _place(rng, screen)
    width, height = (unit * rng.integers(10, 130, 2)).tolist()
    fill = (rgb, (0, 0, 0), pick_colour(rng, ((0.4, 0.55), (0.6, 1), (0.5, 0.8))), pick_colour(rng))[rng.integers(4)]
    if sum(fill) > 200 and rng.random() < 0.3:
        cv2.rectangle(screen, (x, y), (x + width, y + height), (0, 0, 0), int(rng.integers(2, 10)) * unit)
    cv2.rectangle(screen, (x, y), (x + width, y + height), fill, -1)
    if rng.random() < 0.6:
        draw_text(screen, random_text(rng), (x + 2 * unit, y + 8 * unit), 5 * unit, (230, 230, 230))
        centre, start = (x + width // 2, y + height // 2), rng.uniform(0, 360)
        cv2.ellipse(screen, centre, (width // 4, height // 3), start, 0, 250, pick_colour(rng), 2 * unit, cv2.LINE_AA)


def arc(rng: Generator, screen: Image, rgb: Rgb, unit: int) -> None:
    radius, stroke = int(unit * rng.choice([6, 20, 60, 150])), int(rng.integers(1, 4 * unit))
    start, sweep = rng.uniform(0, 360), rng.uniform(40, 220)
    cv2.ellipse(screen, _place(rng, screen), (radius, radius), start, 0, sweep, rgb, stroke, cv2.LINE_AA)


def blot(rng: Generator, screen: Image, rgb: Rgb, unit: int) -> None:
    """A lamp, a pointer or a translucent mask."""
    points = np.array(_place(rng, screen)) + rng.normal(0, unit * rng.uniform(3, 25), (rng.integers(3, 14), 2))
    filled = cv2.fillConvexPoly(screen.copy(), cv2.convexHull(points.astype(np.int32)), rgb)
    opacity = rng.choice([0.4, 1])
    cv2.addWeighted(filled, opacity, screen, 1 - opacity, 0, screen)


def rule(rng: Generator, screen: Image, rgb: Rgb, unit: int) -> None:
    """A dividing line or a crosshair."""
    x, y = _place(rng, screen)
    reach, stroke = int(unit * rng.choice([6, 15, 60, 300])), int(rng.integers(1, 3 * unit))
    rgb = rgb if rng.random() < 0.6 else (0, 0, 0)
    for across, down in rng.permutation([(reach, 0), (0, reach)])[: rng.integers(1, 3)].tolist():
        cv2.line(screen, (x - across, y - down), (x + across, y + down), rgb, stroke)


def corner_lamps(screen: Image, picture: Rect, rgb: Rgb, reach: int) -> None:
    x1, y1, x2, y2 = picture
    for x, across in ((x1, reach), (x2, -reach)):
        for y, down in ((y1, reach), (y2, -reach)):
            cv2.fillConvexPoly(screen, np.array([(x, y), (x + across, y), (x, y + down)]), rgb)


DECOYS: tuple[Callable[[Generator, Image, Rgb, int], None], ...] = (
    (text_block,) * 3 + (inset,) * 2 + (gauge, arc, blot, rule)
)
