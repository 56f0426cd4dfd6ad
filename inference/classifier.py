"""Runs a trained classifier. Its ONNX file carries its own card, so that the two cannot part."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from inference.errors import InputError
from inference.pixels import Image
from inference.runtime import open_session

CLASSIFIER_FILE = "classifier.onnx"
CARD_KEY, INPUT_NAME = "cadewatch_card", "input"


@dataclass(frozen=True)
class Card:
    task: str
    classes: list[str]
    backbone: str
    shape: list[int]
    """Of one input: rows, columns and channels for a picture."""
    frames: dict[str, int]
    """In the training, validation and test sets."""
    patients: dict[str, int]
    kappa: float | None
    """On the test set, quadratic-weighted where the classes are ordered. None where it is undefined."""
    kappa_ci: list[float] | None

    @property
    def agreement(self) -> str:
        if self.kappa is None:
            return "kappa undefined"
        interval = f", 95% interval {self.kappa_ci[0]:.2f} to {self.kappa_ci[1]:.2f}" if self.kappa_ci else ""
        return f"kappa {self.kappa:.2f}{interval}"


class Classifier:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / CLASSIFIER_FILE
        if not self.path.is_file():
            raise InputError(folder, f"is not a classifier's folder: it has no {CLASSIFIER_FILE}")

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        return type(self), (self.folder,)

    @cached_property
    def sha256(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @cached_property
    def card(self) -> Card:
        metadata = self._session.get_modelmeta().custom_metadata_map
        try:
            return Card(**json.loads(metadata[CARD_KEY]))
        except (KeyError, TypeError, ValueError):
            raise InputError(self.path, "has no card in it: it was not written by `cadewatch train`") from None

    def chances(self, example: Image) -> Image:
        """Of each class, in the card's order."""
        session, classes = self._session, len(self.card.classes)
        try:
            chances: Image = session.run(None, {INPUT_NAME: example[None]})[0][0]
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InputError(self.path, "does not take the input that its card describes") from error
        if chances.shape != (classes,) or not np.isclose(chances.sum(), 1, atol=1e-3):
            raise InputError(self.path, f"does not give a probability for each of its {classes} classes")
        return chances

    @cached_property
    def _session(self) -> Any:
        return open_session(self.path, on_gpu=True)
