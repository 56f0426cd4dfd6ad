"""Labelled pictures in YOLO's format: `images/NAME.png`, and `labels/NAME.txt` with one line a box."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from inference.errors import InputError
from inference.geometry import Box
from inference.pixels import Image
from inference.teaching.likeness import perceptual_hash
from inference.video.container import STILL_SUFFIXES
from inference.video.planes import Planes, planes_of
from inference.video.timeline import pictures

ROUNDING = 0.01
HASHED_SIDE = 384


@dataclass(frozen=True)
class Example:
    image: Path
    boxes: tuple[Box, ...]
    """x1, y1, x2, y2, as shares of the width and height."""

    @property
    def patient(self) -> str:
        return self.image.stem.partition("_")[0]

    def planes(self) -> Planes:
        """Upright, as the labelling tool showed it."""
        (picture,) = pictures([self.image], threads=1)
        planes = planes_of(picture.frame)
        return Planes(
            *(np.ascontiguousarray(np.rot90(p, picture.display.turns)) for p in (planes.y, planes.u, planes.v))
        )

    @cached_property
    def likeness(self) -> int:
        planes = self.planes()
        return perceptual_hash(planes.thumbnail(planes.scale_for(HASHED_SIDE)))


def read_examples(images: Path) -> list[Example]:
    """Every picture below the folder. As in YOLO, one with no label file has no box."""
    found = (file for file in sorted(images.rglob("*")) if file.suffix.lower() in STILL_SUFFIXES)
    return [Example(file, _read_boxes(label_of(file))) for file in found if not file.name.startswith(".")]


def label_of(image: Path) -> Path:
    """In the `labels` folder that mirrors the nearest `images` folder, or else beside the picture."""
    parts = image.absolute().with_suffix(".txt").parts
    last = max((index for index, part in enumerate(parts) if part == "images"), default=None)
    return Path(*parts) if last is None else Path(*parts[:last], "labels", *parts[last + 1 :])


def write_example(image: Path, picture: Image, boxes: Iterable[Box]) -> None:
    image.parent.mkdir(parents=True, exist_ok=True)
    image.write_bytes(cv2.imencode(".png", picture)[1].tobytes())
    write_boxes(image, boxes)


def write_boxes(image: Path, boxes: Iterable[Box]) -> None:
    label = label_of(image)
    label.parent.mkdir(parents=True, exist_ok=True)
    lines = (f"0 {(x1 + x2) / 2:.6f} {(y1 + y2) / 2:.6f} {x2 - x1:.6f} {y2 - y1:.6f}\n" for x1, y1, x2, y2 in boxes)
    label.write_text("".join(lines))


def write_index(folder: Path, train: str, val: str) -> None:
    (folder / "data.yaml").write_text(f"train: {train}\nval: {val}\nnames:\n  0: alert\n")


def _read_boxes(label: Path) -> tuple[Box, ...]:
    lines = label.read_text("utf-8-sig", errors="replace").splitlines() if label.exists() else []
    return tuple(_read_box(label, number, line) for number, line in enumerate(lines, 1) if line.strip())


def _read_box(label: Path, number: int, line: str) -> Box:
    try:
        kind, x, y, width, height = map(float, line.split())
    except ValueError:
        raise InputError(
            label, f"line {number} is not five numbers: class, centre x, centre y, width, height"
        ) from None
    if kind != 0:
        raise InputError(label, f"line {number} has class {kind:g}; the only class is 0, an alert")
    box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    if not (min(width, height) > 0 and all(-ROUNDING <= side <= 1 + ROUNDING for side in box)):
        raise InputError(label, f"line {number} is not a box within the picture, in shares from 0 to 1")
    return tuple(min(1, max(0, side)) for side in box)
