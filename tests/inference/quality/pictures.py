"""Drawn pictures of known quality, and their scores."""

import av
import cv2
import numpy as np

from inference.quality.field import Screen
from inference.quality.record import SAMPLE
from inference.quality.scales import Kind
from inference.quality.scoring import Sampler
from inference.synthetic.soiling import Soiling

SIDE = 360


def mucosa(seed=0, side=SIDE, **soiling):
    return Soiling(**soiling)(np.random.default_rng(seed), side)


def on_screen(picture, height=360):
    """Round, on the right of a wide screen with text in its margin."""
    screen, side = np.zeros((height, height * 16 // 9, 3), np.uint8), height * 17 // 18
    mask = cv2.circle(np.zeros((side, side), np.uint8), (side // 2, side // 2), side * 6 // 11, 1, -1)
    cv2.copyTo(cv2.resize(picture, (side, side)), mask, screen[height // 36 :][:side, -side - 8 : -8])
    cv2.putText(screen, "INVENTED 0000", (8, height // 6), 0, height / 600, (240, 240, 240), 1 + height // 500)
    return screen


def scores(rgb, kind=Kind.COLON):
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
    return np.array((0, *Sampler(kind=kind).score(Screen(frame))), SAMPLE)[()]


def save(path, rgb):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), rgb[..., ::-1])
    return path


def cells(seed, count=150, side=224):
    """A confocal view: bright borders round that many dark cells, with speckle."""
    rng = np.random.default_rng(seed)
    seeds = np.ones((side, side), np.uint8)
    seeds[tuple(rng.integers(0, side, (2, count)))] = 0
    owners = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5)[1].astype(np.float32)
    borders = cv2.morphologyEx(owners, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
    return cv2.GaussianBlur(70 + 90 * borders.astype(np.float32), (0, 0), 0.8)


def confocal(grey, seed=0):
    side = len(grey)
    speckled = (grey + np.random.default_rng(seed).normal(0, 2, grey.shape)).clip(0, 255).astype(np.uint8)
    mask = cv2.circle(np.zeros_like(speckled), (side // 2, side // 2), side // 2, 1, -1)
    return cv2.cvtColor(speckled * mask, cv2.COLOR_GRAY2RGB)


CONFOCAL_FAULTS = {
    "dark": lambda grey: grey / 5,
    "bright": lambda grey: grey + 170,
    "streaked": lambda grey: cv2.blur(grey, (len(grey) // 3, 1)),
    "no contact": lambda grey: cv2.GaussianBlur(grey, (0, 0), len(grey) / 15),
}
