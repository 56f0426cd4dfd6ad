"""Scores pictures, and samples a recording."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from inference.quality.cleansing import cover_of
from inference.quality.expansion import is_open
from inference.quality.field import SIDE, Screen
from inference.quality.instrument import quality_instrument
from inference.quality.models import QualityModel
from inference.quality.objective import clarity_of
from inference.quality.record import NOT_JUDGED, SAMPLE, Quality
from inference.quality.scales import ADEQUATE_CLEANSING, ADEQUATE_OBJECTIVE, Cleaning, Kind, Task
from inference.quality.structure import is_qualified
from inference.video.passing import File, as_paths, one_pass
from inference.video.timeline import Picture


def score_quality(
    paths: File | Sequence[File],
    *,
    models: Sequence[QualityModel] = (),
    kind: Kind = Kind.COLON,
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Quality:
    """Scores a video, or several as the parts of one procedure. It needs no detector."""
    sampler = Sampler(models, kind)
    for picture in one_pass(as_paths(paths), threads, progress):
        sampler.read(picture)
    return sampler.quality()


class Sampler:
    def __init__(self, models: Sequence[QualityModel] = (), kind: Kind = Kind.COLON, *, every_picture: bool = False):
        self.kind, self.instrument = kind, quality_instrument(models, kind, every_picture=every_picture)
        self.models = {model.task: model for model in models}
        self.rows: list[tuple[Any, ...]] = []
        self.frames = self.strange = 0

    def read(self, picture: Picture) -> None:
        step = self.instrument.every_frames
        if step == 1:
            self.rows.append((self.frames, *self.score(Screen(picture.frame))))
            self.frames += 1
            return
        self.frames = picture.frames.stop
        due = picture.frames[-picture.frames.start % step :: step]
        if due and (screen := Screen(picture.frame)).is_inside:
            scores = self.score(screen)
            self.rows += [(frame, *scores) for frame in due]

    def quality(self) -> Quality:
        return Quality(np.array(self.rows, SAMPLE), self.frames, self.instrument)

    def score(self, screen: Screen) -> tuple[Any, ...]:
        """A row of `SAMPLE`, less its frame."""
        kind = self.kind
        field = screen.plain(SIDE) if kind == Kind.CONFOCAL else screen.field()
        clarity, cover = clarity_of(field), None if kind == Kind.CONFOCAL else cover_of(field, kind)
        objective = self._grade(Task.OBJECTIVE, screen, 1 + 4 * clarity.whole)
        parts = [1 + 4 * part for part in (clarity.sharpness, clarity.light, clarity.no_glare)]
        opened = kind not in (Kind.COLON, Kind.ESOPHAGUS) or bool(self._class(Task.EXPANSION, screen, is_open(field)))
        if not cover:
            qualified = kind == Kind.CONFOCAL and bool(self._class(Task.QUALIFIED, screen, is_qualified(field)))
            return objective, *parts, *[math.nan] * 4, NOT_JUDGED, opened, qualified
        cleansing = self._grade(Task.CLEANSING, screen, cover.cleansing)
        cleaning = self._class(Task.CLEANING, screen, cover.cleaning)
        if kind == Kind.CAPSULE:
            adequate = cleansing >= ADEQUATE_CLEANSING
        else:
            adequate = objective > ADEQUATE_OBJECTIVE and opened and cleaning >= Cleaning.SATISFACTORY
            adequate &= screen.is_inside
            self.strange += not screen.is_inside
        return objective, *parts, cleansing, cover.bubbles, cover.bile, cover.debris, cleaning, opened, adequate

    def _grade(self, task: Task, screen: Screen, built_in: float) -> float:
        """A model's expected value over the five grades."""
        return float(self.models[task].judge(screen) @ np.arange(1, 6)) if task in self.models else built_in

    def _class(self, task: Task, screen: Screen, built_in: int) -> int:
        return int(self.models[task].judge(screen).argmax()) if task in self.models else built_in
