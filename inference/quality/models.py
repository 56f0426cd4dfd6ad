"""A site's own scorer for one task."""

from functools import cached_property

import cv2

from inference.classifier import Classifier
from inference.errors import InputError
from inference.pixels import Image
from inference.quality.field import Screen
from inference.quality.instrument import Scorer
from inference.quality.scales import CLASSES, Task

LEAST_SIDE, MOST_SIDE = 32, 1024


def network_input(screen: Screen, side: int, channels: int) -> Image:
    """The same in training and in use. Only confocal pictures have one channel."""
    if channels == 1:
        return cv2.cvtColor(screen.plain(side).rgb, cv2.COLOR_RGB2GRAY)[..., None]
    return screen.field(side).rgb


class QualityModel(Classifier):
    """A folder that `cadewatch train --task` wrote."""

    @cached_property
    def task(self) -> Task:
        card = self.card
        if (card.task, card.classes) not in [(task, list(classes)) for task, classes in CLASSES.items()]:
            raise InputError(self.folder, f"is not a quality model: its task is none of {', '.join(Task)}")
        return Task(card.task)

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        channels = 1 if self.task == Task.QUALIFIED else 3
        for side in range(LEAST_SIDE, MOST_SIDE + 1):
            if self.card.shape == [side, side, channels]:
                return side, side, channels
        raise InputError(self.folder, f"does not take a square picture of {LEAST_SIDE} to {MOST_SIDE} pixels")

    @cached_property
    def scorer(self) -> Scorer:
        card = self.card
        try:
            tested = f"{card.frames['test']:,} frames of {card.patients['test']:,} held-out patients ({card.agreement})"
        except (LookupError, TypeError, ValueError):
            raise InputError(self.folder, "has a card that does not say how it was tested") from None
        name = f"{card.backbone}, trained on the site's frames"
        return Scorer(self.task.value, name, self.sha256, tested, "other sites, endoscopes or labellers")

    def judge(self, screen: Screen) -> Image:
        """The chance of each class, from the worst to the best."""
        return self.chances(network_input(screen, *self.shape[1:]))
