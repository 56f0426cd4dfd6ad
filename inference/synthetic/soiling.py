"""Drawn mucosa under a known amount of stool, foam or blur."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.random import Generator

from inference.measurement import FPS
from inference.pixels import Image
from inference.synthetic.markers import MarkerStyle, draw_marker
from inference.synthetic.recording import Monitor, Truth, plan_alerts
from inference.synthetic.tissue import pick_colour
from inference.video.encoding import frame_of, write_video

MUCOSA = ((0.0, 0.035), (0.42, 0.6), (0.75, 0.9))
STOOL = ((0.1, 0.13), (0.65, 0.85), (0.55, 0.8))


@dataclass(frozen=True)
class Soiling:
    """Called like `draw_tissue`, so a `Monitor` can show it."""

    stool: float = 0
    """The share of the picture that it covers."""
    foam: float = 0
    blur: float = 0
    """The standard deviation, in hundredths of the picture's side."""

    def __call__(self, rng: Generator, side: int) -> Image:
        return self.over(_clean_mucosa(rng, side), rng)

    def over(self, picture: Image, rng: Generator) -> Image:
        """A soiled copy of an RGB picture."""
        picture, side = picture.copy(), len(picture)
        depth = _noise(rng, picture, 7) + 0.15 * _noise(rng, picture, 30)
        stool = np.multiply.outer(
            1 + 0.1 * _noise(rng, picture, 20) + 0.03 * _noise(rng, picture, 120), pick_colour(rng, STOOL)
        )
        covered = depth < np.quantile(depth, self.stool)
        picture[covered] = stool[covered].clip(0, 255)
        places = np.argwhere(depth > np.quantile(depth, 1 - self.foam))[:, ::-1]
        for centre in rng.permutation(places)[: round(900 * self.foam)].tolist():
            radius, rim = round(side * rng.uniform(0.008, 0.022)), max(1, side // 250)
            cv2.circle(picture, centre, radius, (130, 100, 85), -1, cv2.LINE_AA)
            cv2.circle(picture, centre, radius, (225, 215, 200), rim, cv2.LINE_AA)
        return cv2.GaussianBlur(picture, (0, 0), self.blur * side / 100) if self.blur else picture


def draw_soiled_recording(
    path: Path,
    soiling: Soiling,
    *,
    seconds: float,
    seed: int,
    flagged_share: float = 0.05,
    size: tuple[int, int] = (640, 360),
    created_at: datetime | None = None,
) -> Truth:
    monitor, count = Monitor(size, seed, soiling), round(seconds * FPS)
    # A stream of its own, so that the same seed shows the same mucosa however often the device fires.
    truth = plan_alerts(np.random.default_rng([seed, 1]), monitor.picture, count, flagged_share)

    def frames() -> Iterator[av.VideoFrame]:
        for index, screen in zip(range(count), monitor.screens(), strict=False):
            for box in truth.get(index, ()):
                draw_marker(screen, box, MarkerStyle())
            yield frame_of(screen)

    write_video(path, frames(), size, created_at=created_at)
    return truth


def _noise(rng: Generator, like: Image, cells: int) -> Image:
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), like.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _clean_mucosa(rng: Generator, side: int) -> Image:
    mucosa = np.full((side, side, 3), pick_colour(rng, MUCOSA), np.float32)
    vessels = sum(np.exp(-((_noise(rng, mucosa, cells) / 0.1) ** 2)) for cells in (9, 22))
    mucosa *= 1 - np.multiply.outer(vessels, (0.05, 0.16, 0.14))
    across = np.linspace(0, 1, side, dtype=np.float32)
    distance = np.hypot(across - rng.uniform(0.35, 0.65), across[:, None] - rng.uniform(0.35, 0.65))
    folds = 1 - 0.2 * ((7 * np.sqrt(distance) + 0.1 * _noise(rng, mucosa, 5)) % 1)
    light = (0.3 + 4 * distance).clip(0, 1) * folds * (1 + 0.02 * _noise(rng, mucosa, side // 3))
    return np.asarray((mucosa * light[..., None]).clip(0, 255), np.uint8)
