"""Reads frames with the quality and image networks, and a whole video with the third."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inference.classifier import Classifier
from inference.errors import InputError
from inference.pixels import Image
from inference.quality.field import Screen
from inference.quality.models import QualityModel, network_input
from inference.quality.scales import Task
from inference.video.studies import Study

IMAGE, QUALITY, VIDEO = "image", "quality", "video"
DIAGNOSES = ("non-neoplasm", "neoplasm")
UNQUALIFIED = "unqualified"
IMAGE_CLASSES = (*DIAGNOSES, UNQUALIFIED)
PROFILE_POINTS = 16
LEAST_QUALIFIED_FRAMES = 3

# The chance of neoplasm; None where there is no diagnosis.
Chance = float | None


@dataclass(frozen=True)
class Reading:
    chance: Chance
    frames: tuple[Chance, ...]


def diagnosis_of(chance: Chance) -> str | None:
    return None if chance is None else DIAGNOSES[chance >= 0.5]


class FrameReader:
    def __init__(self, folder: Path) -> None:
        self.quality, self.image = QualityModel(folder / QUALITY), Classifier(folder / IMAGE)
        if self.quality.task != Task.QUALIFIED or self.image.card.classes != list(IMAGE_CLASSES):
            raise InputError(folder, "is not a confocal reader from `cadewatch train --task confocal`")

    def read(self, study: Study, progress: Callable[[float], None] | None = None) -> tuple[Chance, ...]:
        return tuple(self._chance(Screen(picture.frame)) for picture in study.pictures(progress))

    def _chance(self, screen: Screen) -> Chance:
        """Either network's doubt is enough to withhold a diagnosis."""
        if not screen.picture:
            return None
        grey = network_input(screen, *self.quality.shape[1:])
        if not self.quality.chances(grey).argmax():
            return None
        benign, neoplasm, unqualified = self.image.chances(grey).tolist()
        return None if unqualified >= max(benign, neoplasm) else neoplasm / (benign + neoplasm)


class Reader:
    """A folder that `cadewatch train --task confocal` wrote."""

    def __init__(self, folder: Path) -> None:
        self.frames, self.video = FrameReader(folder), Classifier(folder / VIDEO)

    @property
    def networks(self) -> dict[str, Classifier]:
        return {QUALITY: self.frames.quality, IMAGE: self.frames.image, VIDEO: self.video}

    def read(self, study: Study, progress: Callable[[float], None] | None = None) -> Reading:
        frames = self.frames.read(study, progress)
        if len(frames) == 1:
            return Reading(frames[0], frames)
        profile = profile_of(frames)
        return Reading(None if profile is None else float(self.video.chances(profile)[1]), frames)


def profile_of(frames: Sequence[Chance]) -> Image | None:
    """Quantiles of the qualified frames' chances: one length for any video, and its worst frames always count."""
    chances = [chance for chance in frames if chance is not None]
    if len(chances) < LEAST_QUALIFIED_FRAMES:
        return None
    return np.asarray(2 * np.quantile(chances, np.linspace(0, 1, PROFILE_POINTS)) - 1, np.float32)
