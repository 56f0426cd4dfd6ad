"""Whole drawn recordings, with the truth about their alerts."""

from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.random import Generator

from inference.measurement import FPS, Rect
from inference.pixels import Image
from inference.synthetic.markers import MarkerStyle, draw_marker, draw_text
from inference.synthetic.tissue import draw_tissue
from inference.video.encoding import frame_of, write_video

Truth = dict[int, list[Rect]]
TissueSource = Callable[[Generator, int], Image]
CAPTION = ("SYNTHETIC", "INVENTED", "PATIENT", "0000")
VIEW_FRAMES = 45
MEAN_ALERT_FRAMES = 4


class Monitor:
    """A screen with a moving octagonal picture on the right and invented patient data on the left."""

    def __init__(self, size: tuple[int, int], seed: int, tissue: TissueSource = draw_tissue) -> None:
        width, height = size
        self.rng, self.tissue = np.random.default_rng(seed), tissue
        self.unit = height / 360
        gap = round(6 * self.unit)
        self.picture = (max(width // 4, width - gap - height * 6 // 5), gap, width - gap, height - gap)
        self.blank = np.zeros((height, width, 3), np.uint8)
        for line, text in enumerate(CAPTION):
            draw_text(self.blank, text, (gap, (4 + 4 * line) * gap), 2 * gap, (235, 235, 235))
        x1, y1, x2, y2 = self.picture
        across, down, cut = x2 - x1, y2 - y1, (y2 - y1) // 7
        corners = [(cut, 0), (across - cut, 0), (across, cut), (across, down - cut)]
        corners += [(across - x, down - y) for x, y in corners]
        self.mask = cv2.fillConvexPoly(np.zeros((down, across), np.uint8), np.array(corners), 1)

    def screens(self) -> Iterator[Image]:
        """RGB frames without end."""
        x1, y1, x2, y2 = self.picture
        while True:
            tissue = self.tissue(self.rng, 400)
            angle, turn = self.rng.uniform(0, 360), self.rng.choice([-0.5, 0.5])
            drift = self.rng.normal(0, self.unit, 2)
            for step in range(VIEW_FRAMES):
                pose = cv2.getRotationMatrix2D((200, 200), angle + turn * step, self.unit * (1.3 + step / 150))
                pose[:, 2] += np.array([x2 - x1, y2 - y1]) / 2 - 200 + drift * step
                view = cv2.warpAffine(tissue, pose, (x2 - x1, y2 - y1), borderMode=cv2.BORDER_REFLECT)
                screen = self.blank.copy()
                cv2.copyTo(view, self.mask, screen[y1:y2, x1:x2])
                yield screen

    def draw_graphics(self, screen: Image, style: MarkerStyle) -> None:
        """The permanent graphics of a device that is switched on: brackets round the field of view."""
        draw_marker(
            screen, self.picture, MarkerStyle(style.rgb, "brackets", round(3 * self.unit), round(12 * self.unit))
        )


def plan_alerts(rng: Generator, picture: Rect, frames: int, flagged_share: float) -> Truth:
    """Drifting boxes, most of them brief, on that share of the frames."""
    low, high = np.array(picture[:2]), np.array(picture[2:])
    truth: Truth = {}
    wanted = round(frames * flagged_share)
    for first in rng.permutation(frames).tolist():
        size = (high - low).min() * rng.uniform(0.14, 0.4) * rng.uniform(0.85, 1.15, 2)
        corner, drift = rng.uniform(low, high - size), rng.normal(0, size / 40)
        for frame in range(first, min(frames, first + rng.geometric(1 / MEAN_ALERT_FRAMES))):
            if frame in truth or len(truth) == wanted:
                break
            corner = (corner + drift).clip(low, high - size)
            x1, y1, x2, y2 = map(int, (*corner, *(corner + size)))
            truth[frame] = [(x1, y1, x2, y2)]
    return dict(sorted(truth.items()))


def draw_recording(
    path: Path,
    *,
    seconds: float,
    seed: int,
    style: MarkerStyle = MarkerStyle(),  # noqa: B008
    flagged_share: float = 0.05,
    size: tuple[int, int] = (640, 360),
    created_at: datetime | None = None,
    permanent_graphics: bool = False,
) -> Truth:
    monitor, count = Monitor(size, seed), round(seconds * FPS)
    truth = plan_alerts(monitor.rng, monitor.picture, count, flagged_share)

    def frames() -> Iterator[av.VideoFrame]:
        for index, screen in zip(range(count), monitor.screens(), strict=False):
            if permanent_graphics:
                monitor.draw_graphics(screen, style)
            for box in truth.get(index, ()):
                draw_marker(screen, box, style)
            yield frame_of(screen)

    write_video(path, frames(), size, created_at=created_at)
    return truth
