"""A device's boxes, held against the lesions that people marked. Pure: frames are on the video's timeline."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from inference.events import EVENT_GAP_S, find_tracks
from inference.geometry import closed, runs
from inference.measurement import FPS

# A box is on a lesion when they share this much of whichever is smaller.
ON_LESION = 0.5
HELD_S = 0.5

Points = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Marks:
    in_view: Sequence[range]
    outlines: Sequence[tuple[int, Points]] = ()
    """A frame, and one expert's outline on it."""


@dataclass(frozen=True)
class LesionScore:
    frames: int
    """Measured frames on which it is in view."""
    alerted_frames: int
    held: bool
    first_alert_s: float | None
    """How long it had been in view. None: it was missed."""
    outlined_frames: int
    iou: float | None
    dice: float | None
    """Means over the outlined frames. One without a box scores 0."""
    expert_agreement: float | None
    """The mean share of the area outlined by any expert that all outlined, on frames with several."""


@dataclass(frozen=True)
class ProcedureScore:
    lesions: list[LesionScore]
    outside_frames: int
    outside_flagged_frames: int


def score(boxes: NDArray[np.void], measured: NDArray[np.bool_], lesions: Sequence[Marks]) -> ProcedureScore:
    boxes = boxes[measured[boxes["frame"]]]
    outside, scores = measured.copy(), []
    for marks in lesions:
        in_view = np.zeros_like(measured)
        for frames in marks.in_view:
            in_view[frames.start : frames.stop] = measured[frames.start : frames.stop]
        outside &= ~in_view
        scores.append(_score_lesion(boxes[in_view[boxes["frame"]]], in_view, marks))
    return ProcedureScore(scores, int(outside.sum()), int(outside[np.unique(boxes["frame"])].sum()))


def is_outline(points: Points) -> bool:
    """Whether it encloses an area without crossing itself."""
    return len(points) > 2 and bool(shapely.Polygon(points).is_valid)


def _score_lesion(boxes: NDArray[np.void], in_view: NDArray[np.bool_], marks: Marks) -> LesionScore:
    consensus, agreements = _consensus([(frame, points) for frame, points in marks.outlines if in_view[frame]])
    areas = np.array([consensus.get(frame) for frame in boxes["frame"].tolist()], object)
    judged = ~shapely.is_missing(areas)
    drawn = shapely.box(*boxes["xyxy"][judged].T)
    shared = shapely.area(shapely.intersection(drawn, areas[judged]))
    sizes = shapely.area(drawn), shapely.area(areas[judged])
    on_it = np.ones(len(boxes), bool)
    on_it[judged] = shared >= ON_LESION * np.minimum(*sizes)
    # Outlines are drawn on few frames. Between them, a box is off the lesion if its event was, wherever it was judged.
    for rows in map(np.array, find_tracks(boxes)):
        if judged[rows].any() and not on_it[rows[judged[rows]]].any():
            on_it[rows] = False
    alerted, best_iou = np.zeros_like(in_view), np.zeros(len(in_view))
    alerted[boxes["frame"][on_it]] = True
    np.maximum.at(best_iou, boxes["frame"][judged], shared / (sum(sizes) - shared))
    ious, longest = best_iou[list(consensus)], _longest(alerted)
    return LesionScore(
        frames=int(in_view.sum()),
        alerted_frames=int(alerted.sum()),
        held=longest >= HELD_S * FPS,
        first_alert_s=int(alerted[in_view].argmax()) / FPS if longest else None,
        outlined_frames=len(consensus),
        iou=_mean(ious),
        dice=_mean(2 * ious / (1 + ious)),
        expert_agreement=_mean(np.array(agreements)),
    )


def _consensus(outlines: Sequence[tuple[int, Points]]) -> tuple[dict[int, shapely.Geometry], list[float]]:
    """By frame, the area inside every expert's outline. A frame on which they share none judges no box."""
    by_frame = defaultdict(list)
    for frame, points in outlines:
        by_frame[frame].append(shapely.Polygon(points))
    agreed = {frame: shapely.intersection_all(drawn) for frame, drawn in by_frame.items()}
    shares = [agreed[frame].area / shapely.union_all(drawn).area for frame, drawn in by_frame.items() if drawn[1:]]
    return {frame: area for frame, area in agreed.items() if area.area}, shares


def _longest(alerted: NDArray[np.bool_]) -> int:
    return max((end - start for start, end in runs(closed(alerted, round(EVENT_GAP_S * FPS)))), default=0)


def _mean(values: NDArray[np.float64]) -> float | None:
    return float(values.mean()) if len(values) else None
