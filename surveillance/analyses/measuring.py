"""What the decoder's process does with a video. It runs with no Django."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from inference.analysis import analyze, analyze_with_quality
from inference.errors import InputError
from inference.events import find_events
from inference.excerpts import event_picture
from inference.measurement import FPS, Measurement
from inference.overlay.model import SHIPPED, Model
from inference.quality.models import QualityModel
from inference.quality.record import Quality
from inference.quality.scoring import score_quality

REPORT_EVERY_S = 0.5
PICTURES_AHEAD = 12
# Pictures cut ahead may add this share to the frames decoded. The rest are cut when somebody first asks for them.
PICTURES_SHARE = 0.04
FRAMES_TO_OPEN_A_FILE = 15


@dataclass(frozen=True)
class Order:
    """Which instruments to run."""

    detect: bool
    score: bool
    detector: Path | None = None
    """A model's folder. None: the shipped weights."""
    quality_models: tuple[Path, ...] = ()
    pictures: bool = False


@dataclass(frozen=True)
class Findings:
    measurement: Measurement | None = None
    quality: Quality | None = None
    pictures: dict[int, bytes] = field(default_factory=dict)
    """A JPEG for each of some frames."""


def measure(paths: Sequence[Path], order: Order, *, progress: Callable[[float], None]) -> Findings:
    """In one decode pass, whichever instruments are ordered."""
    progress, scorers = _now_and_then(progress), _quality_models(order.quality_models)
    if not order.detect:
        return Findings(quality=score_quality(paths, models=scorers, progress=progress))
    model, quality = _detector(order.detector or SHIPPED), None
    if order.score:
        measurement, quality = analyze_with_quality(paths, model=model, quality_models=scorers, progress=progress)
    else:
        measurement = analyze(paths, model=model, progress=progress)
    return Findings(measurement, quality, _first_pictures(paths, measurement) if order.pictures else {})


@lru_cache(maxsize=2)
def _detector(folder: Path) -> Model:
    return Model(folder)


@lru_cache(maxsize=2)
def _quality_models(folders: tuple[Path, ...]) -> tuple[QualityModel, ...]:
    return tuple(map(QualityModel, folders))


def _now_and_then(progress: Callable[[float], None]) -> Callable[[float], None]:
    """A message for every frame would wake the worker hundreds of times a second."""
    last = 0.0

    def report(share: float) -> None:
        nonlocal last
        if (now := time.monotonic()) - last >= REPORT_EVERY_S:
            last = now
            progress(share)

    return report


def _first_pictures(paths: Sequence[Path], measurement: Measurement) -> dict[int, bytes]:
    """Those that the procedure's page opens with, while the file is at hand."""
    pictures, frames_left = {}, PICTURES_SHARE * measurement.frames
    starts = [mark.time_s * FPS for mark in measurement.landmarks]
    for event in find_events(measurement.boxes)[:PICTURES_AHEAD]:
        start = max((start for start in starts if start <= event.key_frame), default=0)
        frames_left -= event.key_frame - start + FRAMES_TO_OPEN_A_FILE
        if frames_left < 0:
            break
        try:
            pictures[event.key_frame] = event_picture(paths, measurement, event)
        except InputError:
            break  # A file in which one cannot seek has still been measured.
    return pictures
