"""Labelled training pictures: short drawn clips that go through a real codec and come back as thumbnails."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import av
import cv2
import numpy as np
from numpy.random import Generator

from inference.geometry import iou
from inference.measurement import Rect
from inference.pixels import Image, rgb_to_yuv
from inference.synthetic import decoys, tissue
from inference.synthetic.markers import MarkerStyle, draw_marker
from inference.video.encoding import frame_of
from inference.video.planes import planes_of

CLIP_FRAMES = 6
# A marker that changes the thumbnail by fewer grey levels is redrawn: a label on nothing teaches false boxes.
LEAST_CONTRAST = 11
PALETTES = (tissue.WHITE_LIGHT,) * 7 + (tissue.NARROW_BAND, tissue.DYE, tissue.ANY)


@dataclass(frozen=True, eq=False)
class Tile:
    yuv: Image
    boxes: Image
    """Rows of x1, y1, x2, y2 and class. Class -1 is no alert, though its corners look like one's."""


def draw_tiles(rng: Generator, side: int, white_share: float = 0) -> Iterator[Tile]:
    """Square tiles without end. `white_share` of the markers are made white or grey, beyond the usual few."""
    while True:
        unit = 1 if rng.random() < 0.22 else 2
        screens, labels = zip(*_draw_clip(rng, side * unit, unit, white_share), strict=True)
        for frame, boxes in zip(_through_codec(rng, screens), labels, strict=True):
            rows = np.array(boxes, np.float32).reshape(-1, 5)
            rows[:, :4] = (rows[:, :4] / unit).clip(0, side)
            yield Tile(planes_of(frame).thumbnail(unit), rows)


def _draw_clip(
    rng: Generator, side: int, unit: int, white_share: float
) -> Iterator[tuple[Image, list[tuple[int, ...]]]]:
    source = _draw_source(rng, side // unit * 5 // 4)
    picture = _place_picture(rng, side, unit)
    mask = decoys.picture_mask(rng, (side, side), picture)
    margin = (int(rng.choice([0, 0, 0, 8, 24])),) * 3 if rng.random() < 0.93 else tissue.pick_colour(rng)
    blank = np.full((side, side, 3), margin, np.uint8)
    noise = cv2.cvtColor(rng.integers(0, rng.choice([1, 4, 8, 16]), (side + 16, side), np.uint8), cv2.COLOR_GRAY2RGB)
    for _ in range(CLIP_FRAMES):
        view = cv2.add(_look(rng, source, side), noise[(shift := rng.integers(16)) : shift + side])
        screen = cv2.copyTo(view, mask, blank.copy())
        style = _pick_style(rng, unit, view)
        for index in rng.integers(len(decoys.DECOYS), size=rng.integers(5)):
            decoys.DECOYS[index](rng, screen, style.rgb, unit)
        boxes = _draw_frame_corners(rng, screen, picture, style, unit)
        for _ in range(rng.choice([0, 1, 1, 2, 2, 3, 4])):
            box = _place_box(rng, picture, side, unit, boxes)
            style = style if rng.random() < 0.6 else _pick_style(rng, unit, view)
            if white_share and rng.random() < white_share:
                style = replace(style, rgb=(int(rng.choice([255, 255, 235, 190])),) * 3)
            if all(iou(box, other) < 0.55 for other in boxes) and _shows(screen, box, style, unit):
                draw_marker(screen, box, _fit(style, box))
                boxes.append((*box, 0))
        if rng.random() < 0.15:
            screen = cv2.GaussianBlur(screen, (3, 3), rng.uniform(0.4, 0.9))
        yield screen, boxes


def _draw_source(rng: Generator, side: int) -> Image:
    source = tissue.draw_tissue(rng, side, PALETTES[rng.integers(len(PALETTES))], dyed=rng.random() < 0.12)
    if rng.random() < 0.04:
        source = cv2.blur(source, (side // 2,) * 2)
    if rng.random() < 0.4:
        # Graphics that turn with the view give slanted edges, wedges and bars, as a filmed monitor does.
        edge = int(rng.integers(1, 8))
        source *= decoys.picture_mask(rng, (side, side), (edge, edge, side - edge, side - edge))[..., None]
        for index in rng.integers(len(decoys.DECOYS), size=4):
            decoys.DECOYS[index](rng, source, (0, 0, 0), 1)
    return source


def _look(rng: Generator, source: Image, side: int) -> Image:
    middle = len(source) / 2
    angle = rng.uniform(0, 360) if rng.random() < 0.7 else rng.normal(0, 6)
    turn: Image = cv2.getRotationMatrix2D((middle, middle), angle, side / len(source) * rng.uniform(0.9, 2))
    turn[:, 2] += side / 2 - middle + rng.normal(0, side / 5, 2)
    return cv2.warpAffine(source, turn, (side, side), borderMode=cv2.BORDER_REFLECT)


def _place_picture(rng: Generator, side: int, unit: int) -> Rect:
    """The picture may be smaller than the tile, or reach past it on any side."""
    if rng.random() < 0.3:
        return -side, -side, 2 * side, 2 * side
    height = rng.uniform(0.68, 1.3) * side
    size = np.array([height * rng.uniform(0.9, 1.3), height])
    corner = (side - size) * rng.random(2) + rng.normal(0, 8 * unit, 2)
    x1, y1, x2, y2 = map(int, (*corner, *(corner + size)))
    return x1, y1, x2, y2


def _pick_style(rng: Generator, unit: int, view: Image) -> MarkerStyle:
    kind = rng.random()
    if kind < 0.55:
        rgb = tissue.pick_colour(rng, ((0, 1), (0.6, 1), (0.75, 1)))
    elif kind < 0.68:
        rgb = (int(rng.choice([255, 255, 235, 180, 0])),) * 3
    elif kind < 0.86:
        red, green, blue = rng.normal(view[::32, ::32].mean((0, 1)), 38).clip(0, 255).astype(int).tolist()
        rgb = red, green, blue
    else:
        rgb = tissue.pick_colour(rng)
    brackets = rng.random() < 0.45
    stroke = round(np.exp(rng.uniform(np.log(1.3 if brackets else 0.7), np.log(4.6 * unit))))
    return MarkerStyle(
        rgb=rgb,
        shape="brackets" if brackets else "rectangle",
        stroke=stroke,
        arm=max(round(2.5 * stroke), round(unit * np.exp(rng.uniform(np.log(5), np.log(24))))),
        opacity=1 if rng.random() < 0.6 else rng.uniform(0.3, 0.9),
        radius=int(unit * rng.uniform(1.5, 3 if brackets else 8)) * (rng.random() < 0.1),
        shadow=rng.random() < 0.05,
        tint=rng.uniform(0.05, 0.25) * (rng.random() < 0.04),
        label=decoys.random_text(rng) if rng.random() < 0.25 else "",
        label_height=int(unit * rng.choice([3, 4, 6, 8, 12, 15])),
        label_plate=rng.random() < 0.5,
        label_inside=rng.random() < 0.25,
    )


def _fit(style: MarkerStyle, box: Rect) -> MarkerStyle:
    shorter = min(box[2] - box[0], box[3] - box[1])
    return replace(
        style,
        stroke=max(1, min(style.stroke, shorter // 8)),
        arm=min(style.arm, shorter * 9 // 20),
        label_height=min(style.label_height, shorter // 3),
    )


def _draw_frame_corners(
    rng: Generator, screen: Image, picture: Rect, style: MarkerStyle, unit: int
) -> list[tuple[int, ...]]:
    """Some devices mark the corners of the field of view, in the alert's own colour."""
    kind = rng.random()
    if kind < 0.08:
        decoys.corner_lamps(screen, picture, style.rgb, int(unit * rng.uniform(15, 45)))
    if kind < 0.68:
        return []
    gap = int(rng.integers(8 * unit))
    x1, y1, x2, y2 = picture[0] + gap, picture[1] + gap, picture[2] - gap, picture[3] - gap
    draw_marker(screen, (x1, y1, x2, y2), replace(style, shape="brackets", label="", tint=0))
    arm, side = style.arm, len(screen)
    corners = itertools.product((x1, x2 - arm), (y1, y2 - arm))
    return [(x, y, x + arm, y + arm, -1) for x, y in corners if -arm < x < side and -arm < y < side]


def _place_box(rng: Generator, picture: Rect, side: int, unit: int, others: list[tuple[int, ...]]) -> Rect:
    low, high = np.maximum(picture[:2], 0), np.minimum(picture[2:], side)
    mean = np.exp(rng.uniform(np.log((12 if rng.random() < 0.25 else 22) * unit), np.log(0.85 * side)))
    size = (mean * np.exp(rng.normal(0, 0.22, 2))).clip(
        10 * unit, np.minimum(high - low, 0.86 * np.diff(picture[1::2]))
    )
    corner = low + (high - low - size) * rng.uniform(-0.08, 1.08, 2).clip(0, 1)
    if others and rng.random() < 0.25:
        corner = (others[-1][:2] + rng.normal(0, 0.4, 2) * size).clip(low, high - size)
    x1, y1, x2, y2 = map(int, (*corner, *(corner + size)))
    return x1, y1, x2, y2


def _shows(screen: Image, box: Rect, style: MarkerStyle, unit: int) -> bool:
    x1, y1, x2, y2 = box
    under = screen[[y1 + 1, y1 + 1, y2 - 2, y2 - 2], [x1 + 1, x2 - 2, x1 + 1, x2 - 2]]
    contrast = np.sort(np.linalg.norm(rgb_to_yuv(under) - rgb_to_yuv(style.rgb), axis=1))
    faintest = contrast[0] / 1.5 if style.shape == "brackets" else contrast[1]
    return bool(faintest * style.opacity * min(1, _fit(style, box).stroke / 2) >= LEAST_CONTRAST)


def _through_codec(rng: Generator, screens: tuple[Image, ...]) -> list[av.VideoFrame]:
    name = str(rng.choice(["libx264", "mpeg2video", "mpeg4", "mjpeg"], p=[0.5, 0.2, 0.15, 0.15]))
    encoder = av.VideoCodecContext.create(name, "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.height, encoder.width = screens[0].shape[:2]
    encoder.pix_fmt = "yuvj420p" if name == "mjpeg" else "yuv420p"
    encoder.time_base, encoder.thread_count = Fraction(1, 25), 1
    if name == "libx264":
        encoder.options = {"preset": "ultrafast", "qp": str(rng.integers(18, 35))}
    else:
        encoder.qmin = encoder.qmax = int(rng.integers(2, 10))
    frames = [frame_of(screen) for screen in screens]
    packets = [packet for frame in (*frames, None) for packet in encoder.encode(frame)]
    decoder = av.VideoCodecContext.create("h264" if name == "libx264" else name, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.thread_count = 1
    return [frame for packet in (*packets, None) for frame in decoder.decode(packet)]
