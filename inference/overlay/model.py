"""Runs a model folder's two networks with ONNX Runtime."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from inference.errors import InputError
from inference.overlay.classes import CONFIDENCE, SCREEN_CELL
from inference.pixels import BLACK_YUV, Image
from inference.runtime import open_session

SHIPPED = Path(__file__).parent.parent / "weights"
DETECTOR_FILE, SCREEN_FILE = "detector.onnx", "screen.onnx"
LARGEST_SIDE_KEY = "largest_side"
DETECTOR_STRIDE = 32
SAME_BOX_IOU = 0.7


@dataclass(frozen=True)
class Candidate:
    """A box that the detector proposes, in thumbnail pixels."""

    box: tuple[float, ...]
    confidence: float
    kind: int


class Model:
    """The shipped weights, or those in a folder that `cadewatch train` wrote."""

    def __init__(self, folder: Path = SHIPPED) -> None:
        self.folder = folder
        for name in (DETECTOR_FILE, SCREEN_FILE):
            if not (folder / name).is_file():
                raise InputError(folder, f"is not a model folder: it has no {name}")

    def __reduce__(self) -> tuple[type["Model"], tuple[Path]]:
        return type(self), (self.folder,)

    @cached_property
    def sha256(self) -> str:
        """Of the detector's file followed by the screen's."""
        return hashlib.sha256(
            b"".join((self.folder / n).read_bytes() for n in (DETECTOR_FILE, SCREEN_FILE))
        ).hexdigest()

    @cached_property
    def largest_side(self) -> int:
        return int(self._screen.get_modelmeta().custom_metadata_map[LARGEST_SIDE_KEY])

    def screen(self, thumbnail: Image) -> Image:
        """A logit for each cell."""
        logits: Image = self._screen.run(None, {"yuv": padded(thumbnail, SCREEN_CELL)[None]})[0]
        return logits[0, 0]  # type: ignore[no-any-return]

    def detect(self, thumbnail: Image, least: float = CONFIDENCE) -> list[Candidate]:
        """The most confident first."""
        output = self._detector.run(None, {"yuv": padded(thumbnail, DETECTOR_STRIDE)[None]})[0][0]
        rows = output[:, output[4:].max(0) >= least].T
        rows[:, :2] -= rows[:, 2:4] / 2
        scores = rows[:, 4:].max(1)
        kept = cv2.dnn.NMSBoxes(rows[:, :4].tolist(), scores.tolist(), 0, SAME_BOX_IOU)
        rows[:, 2:4] += rows[:, :2]
        return [Candidate(tuple(rows[i, :4].tolist()), float(scores[i]), int(rows[i, 4:].argmax())) for i in kept]

    @cached_property
    def _screen(self) -> Any:
        return open_session(self.folder / SCREEN_FILE, on_gpu=False)

    @cached_property
    def _detector(self) -> Any:
        return open_session(self.folder / DETECTOR_FILE, on_gpu=True)


def padded(thumbnail: Image, multiple: int) -> Image:
    """Filled out with black, below and to the right."""
    _, rows, columns = thumbnail.shape
    result = np.empty((3, rows + -rows % multiple, columns + -columns % multiple), np.uint8)
    result[:, :rows, :columns] = thumbnail
    result[:, rows:] = result[:, :, columns:] = np.reshape(BLACK_YUV, (3, 1, 1))
    return result
