"""Picks the frames whose labels would teach the model most, and exports them without the screen's margins."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from inference.analysis import analyze
from inference.errors import InputError
from inference.excerpts import frames_from, showable, without_margins
from inference.geometry import closed, runs
from inference.measurement import Measurement
from inference.overlay.classes import CONFIDENCE, FRAMED
from inference.overlay.model import Model
from inference.overlay.strokes import trace
from inference.teaching.likeness import has_near_duplicate, perceptual_hash
from inference.teaching.yolo import write_example, write_index
from inference.video.planes import planes_of

EVERY = 3
# Wider than a near-duplicate's distance, because cropping a frame for export moves its hash a little.
PICKED_BITS = 12
FAINTEST = 0.01
PSEUDONYM_BYTES = 1 << 20
# Decoding on through a gap this short is quicker than starting again at a key frame.
READ_THROUGH_FRAMES = 90


@dataclass(frozen=True, eq=False)
class Recording:
    files: Sequence[Path]
    measurement: Measurement
    patient: str
    key: str

    @classmethod
    def of(cls, files: Sequence[Path], model: Model, patient: str | None = None) -> "Recording":
        return cls.measured(files, analyze(files, model=model), patient)

    @classmethod
    def measured(cls, files: Sequence[Path], measurement: Measurement, patient: str | None = None) -> "Recording":
        """Named by content, since file names identify people. It is a patient of its own unless one is given."""
        key = key_of(files[0])
        return cls(files, measurement, patient or key, key)


def key_of(first_file: Path) -> str:
    """The name under which a recording's frames are exported, and by which a model knows what it was taught on."""
    with first_file.open("rb") as file:
        return hashlib.sha256(file.read(PSEUDONYM_BYTES)).hexdigest()[:10]


class Scored(NamedTuple):
    doubt: float
    recording: Recording
    frame: int
    likeness: int


def pick(candidates: Sequence[Scored], count: int, *, seed: int | None = None) -> dict[Recording, list[int]]:
    """The most uncertain frames, or with a seed random ones, none a near-duplicate of another."""
    ranked = sorted(candidates, key=lambda candidate: -candidate.doubt)
    if seed is not None:
        random.Random(seed).shuffle(ranked)
    picked, hashes = defaultdict(list), list[int]()
    for _, recording, frame, likeness in ranked:
        if len(hashes) < count and not has_near_duplicate(likeness, hashes, PICKED_BITS):
            picked[recording].append(frame)
            hashes.append(likeness)
    return dict(picked)


def export(recording: Recording, frames: Sequence[int], folder: Path, *, with_boxes: bool = True) -> None:
    """Pictures in `folder/images`, and in `folder/labels` the model's own boxes, for a person to correct."""
    measurement, allowed = recording.measurement, showable(recording.measurement)
    for frame in frames:
        if not (frame < measurement.frames and allowed[frame]):
            raise InputError(recording.files[0], f"has no frame {frame} that shows only the inside of the patient")
    wanted = np.isin(np.arange(measurement.frames), frames)
    for start, end in runs(closed(wanted, READ_THROUGH_FRAMES)):
        for frame, picture in frames_from(recording.files, measurement, range(start, end)):
            if wanted[frame]:
                scene = measurement.scene_at(frame)
                cropped = without_margins(picture.display.picture(picture.frame), scene)
                boxes = measurement.boxes["xyxy"][(measurement.boxes["frame"] == frame) & with_boxes]
                shares = ((boxes - scene.picture[:2] * 2) / (cropped.shape[1::-1] * 2)).clip(0, 1)
                write_example(
                    folder / "images" / f"{recording.patient}_{recording.key}_{frame:06}.png", cropped, shares
                )
    write_index(folder, "images", "images")


def score(recording: Recording, model: Model) -> Iterator[Scored]:
    """How uncertain the model is of every flagged frame, and of every third other one."""
    measurement, allowed = recording.measurement, showable(recording.measurement)
    flagged = set(measurement.boxes["frame"].tolist())
    for frame, picture in frames_from(recording.files, measurement, range(measurement.frames)):
        if allowed[frame] and (frame % EVERY == 0 or frame in flagged):
            planes = planes_of(picture.frame)
            thumbnail = planes.thumbnail(scale := planes.scale_for(model.largest_side))
            doubts = [0.0]
            for candidate in model.detect(thumbnail, FAINTEST):
                sure = candidate.confidence >= CONFIDENCE
                disputed = (
                    sure
                    and candidate.kind == FRAMED
                    and not trace(planes, candidate.box, scale).confirm(candidate.confidence)
                )
                doubts.append(1 if disputed else _doubt(candidate.confidence))
            yield Scored(max(doubts), recording, frame, perceptual_hash(thumbnail))


def _doubt(confidence: float) -> float:
    """1 at the threshold, falling to 0 at certainty either way."""
    return min(confidence / CONFIDENCE, (1 - confidence) / (1 - CONFIDENCE))
