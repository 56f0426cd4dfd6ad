"""The measures of the paper's Table 2, by frame, and F1 by box, each with a 95% interval."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from inference.analysis import analyze
from inference.geometry import Box, iou
from inference.overlay.model import Model
from inference.teaching.dataset import Seen
from inference.teaching.yolo import Example

MATCH_IOU = 0.5
RESAMPLES = 2000


class Tally(NamedTuple):
    hit: int
    missed: int
    false: int
    clear: int
    boxes_hit: int
    boxes_wrong: int


# Each measure is a proportion: the counts above the line, and the others below it. F1 is 2J / (1 + J) of one.
PROPORTIONS = {
    "accuracy": (("hit", "clear"), ("missed", "false")),
    "sensitivity": (("hit",), ("missed",)),
    "specificity": (("clear",), ("false",)),
    "precision": (("hit",), ("false",)),
    "f1": (("hit",), ("missed", "false")),
    "false_positive_rate": (("false",), ("clear",)),
    "false_negative_rate": (("missed",), ("hit",)),
    "box_f1": (("boxes_hit",), ("boxes_wrong",)),
}


@dataclass(frozen=True)
class Estimate:
    percent: float
    low: float
    high: float


def tally(truth: Sequence[Box], found: Sequence[Box]) -> Tally:
    """Of one frame."""
    unmatched = list(found)
    for box in truth:
        overlaps = [iou(box, other) for other in unmatched]
        if overlaps and max(overlaps) >= MATCH_IOU:
            del unmatched[overlaps.index(max(overlaps))]
    matched, real, flagged = len(found) - len(unmatched), len(truth) > 0, len(found) > 0
    frame = (real and flagged, real and not flagged, flagged and not real, not (real or flagged))
    return Tally(*frame, matched, len(truth) + len(found) - 2 * matched)


def total(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(*tallies, strict=True)))


def tally_examples(examples: Sequence[Example], model: Model) -> list[Tally]:
    """Through `analyze`, as users run it. Refuses pictures or patients that the model was taught on."""
    Seen.by(model.folder).refuse_among(examples)
    tallies = []
    for example in examples:
        measurement = analyze(example.image, model=model, threads=1)
        scene = measurement.scenes[0]
        tallies.append(tally(example.boxes, (measurement.boxes["xyxy"] / ((scene.width, scene.height) * 2)).tolist()))
    return tallies


def estimates(patients: Sequence[str], tallies: Sequence[Tally]) -> dict[str, Estimate | None]:
    """None where no frame bears on a measure.

    One patient's frames are alike, so each interval covers both Wilson's and a bootstrap's over patients.
    """
    names, owners = np.unique(patients, return_inverse=True)
    counts = np.zeros((len(names), len(Tally._fields)), int)
    np.add.at(counts, owners, np.array(tallies, int))
    draws = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    result: dict[str, Estimate | None] = dict.fromkeys(PROPORTIONS)
    for name, sides in PROPORTIONS.items():
        above, rest = (counts[:, [Tally._fields.index(field) for field in side]].sum(1) for side in sides)
        if trials := int((above + rest).sum()):
            wilson = binomtest(int(above.sum()), trials).proportion_ci(method="wilson")
            usable = draws[draws @ (above + rest) > 0]
            low, high = np.quantile(usable @ above / (usable @ (above + rest)), (0.025, 0.975))
            shares = np.array([above.sum() / trials, min(low, wilson.low), max(high, wilson.high)])
            result[name] = Estimate(*(100 * (2 * shares / (1 + shares) if name.endswith("f1") else shares)).tolist())
    return result
