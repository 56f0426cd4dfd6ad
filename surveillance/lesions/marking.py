"""What people say about lesions. A procedure with one marked is not polyp-free, whatever else is on record."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.core.exceptions import ValidationError

from audit import trail
from audit.context import because, current_actor
from inference.measurement import FPS
from inference.summary import frames_of_span
from surveillance.analyses.excerpts import current_analysis
from surveillance.analyses.results import measurement_of
from surveillance.analyses.timeline import clock
from surveillance.intake import corrections
from surveillance.intake.models import Procedure
from surveillance.intake.pseudonyms import endoscopist_pseudonym
from surveillance.lesions.models import Lesion, Outline
from surveillance.lesions.scores import rescore

MOST_LESIONS = 200
MOST_INTERVALS = 200
MOST_POINTS = 500
LARGEST_PICTURE = 8192

Interval = Sequence[float]


def mark_interval(procedure: Procedure, start_s: float, end_s: float, number: int | None = None) -> Lesion:
    """A new lesion, or another stretch in which lesion `number` is in view."""
    with marking(procedure):
        taken = procedure.lesions.values_list("number", flat=True)
        lesion = lesion_of(procedure, number or max(taken, default=0) + 1)
        lesion.intervals = [*lesion.intervals, checked_interval(procedure, start_s, end_s)]
        save_lesion(lesion)
    return lesion


def set_intervals(lesion: Lesion, intervals: Iterable[Interval], reason: str) -> Lesion:
    with marking(lesion.procedure), because(reason):
        lesion.refresh_from_db()
        lesion.intervals = [checked_interval(lesion.procedure, *interval) for interval in intervals]
        save_lesion(lesion)
    return lesion


def add_outline(lesion: Lesion, at_s: float, points: Sequence[Sequence[float]], expert: str = "") -> Lesion:
    """It replaces the same expert's on that frame. The expert is by default whoever is acting."""
    with marking(lesion.procedure):
        lesion.refresh_from_db()
        new = checked_outline(frame_at(lesion.procedure, at_s), expert or current_actor().name, points)
        lesion.outlines = [new, *(one for one in lesion.outlines if one[:2] != new[:2])]
        save_lesion(lesion)
    return lesion


def add_box(lesion: Lesion, at_s: float, left: float, top: float, right: float, bottom: float) -> Lesion:
    """The edges are in percent of the endoscopic picture, which is all that a page shows of a frame."""
    analysis = current_analysis(lesion.procedure)
    if analysis is None:
        raise ValidationError("It has not been analysed yet, so there is no picture to draw on.")
    x1, y1, x2, y2 = measurement_of(analysis).scene_at(frame_at(lesion.procedure, at_s)).picture
    across, down = (x2 - x1) / 100, (y2 - y1) / 100
    return add_outline(
        lesion, at_s, corners(x1 + left * across, y1 + top * down, x1 + right * across, y1 + bottom * down)
    )


def remove_outlines(lesion: Lesion, reason: str) -> Lesion:
    with marking(lesion.procedure), because(reason):
        lesion.refresh_from_db()
        lesion.outlines = []
        save_lesion(lesion)
    return lesion


def remove_lesion(lesion: Lesion, reason: str) -> None:
    """With the last one gone, the procedure's finding is again what its other records say."""
    with because(reason), marking(lesion.procedure):
        trail.delete(lesion, "removed")


@contextmanager
def marking(procedure: Procedure) -> Iterator[None]:
    """Round any change of a procedure's lesions, so that its finding and its scores follow."""
    with trail.transaction():
        yield
        corrections.note_lesion_marks(procedure, procedure.lesions.exists())
        rescore(procedure)


def lesion_of(procedure: Procedure, number: int) -> Lesion:
    """Unsaved where it is new."""
    if not 1 <= number <= MOST_LESIONS:
        raise ValidationError({"number": f"Lesions are numbered from 1 to {MOST_LESIONS}."})
    return procedure.lesions.filter(number=number).first() or Lesion(procedure=procedure, number=number)


def save_lesion(lesion: Lesion) -> None:
    lesion.intervals = _joined(lesion.intervals)
    if not 0 < len(lesion.intervals) <= MOST_INTERVALS:
        raise ValidationError(f"Lesion {lesion.number} needs from 1 to {MOST_INTERVALS} stretches when it is in view.")
    offset_s = lesion.procedure.start_s
    for frame in {outline.frame for outline in lesion.outlines}:
        # A frame's leeway, because an outline is often on the very frame that ends a stretch.
        at_s = frame / FPS - offset_s
        if not any(start_s - 1 / FPS <= at_s <= end_s for start_s, end_s in lesion.intervals):
            raise ValidationError(f"Lesion {lesion.number} is outlined at {clock(at_s)}, when it is not in view.")
    trail.save(lesion, "changed" if lesion.pk else "marked")


def checked_interval(procedure: Procedure, start_s: float, end_s: float) -> list[float]:
    if procedure.video_id is None:
        raise ValidationError(f"{procedure} came as counts alone, so it has no timeline.")
    if not 0 <= start_s < procedure.duration_s:
        raise ValidationError({"start_s": f"It must lie in the procedure's {procedure.duration_s:.0f} seconds."})
    if not start_s < end_s <= procedure.duration_s + 1 or not frames_of_span(2**31, start_s, end_s):
        raise ValidationError({"end_s": "It must lie at least a frame after the start, and within the procedure."})
    return [float(start_s), float(end_s)]


def checked_outline(frame: int, expert: str, points: Sequence[Sequence[float]]) -> Outline:
    from surveillance.lesions.scoring import is_outline

    if len(points) > MOST_POINTS or not all(0 <= value <= LARGEST_PICTURE for point in points for value in point):
        raise ValidationError({"points": f"An outline is up to {MOST_POINTS} points, in the picture's pixels."})
    if all(value <= 1 for point in points for value in point):
        raise ValidationError({"points": "Give pixels, and not shares of the picture."})
    points = [[round(float(value), 1) for value in point] for point in points]
    if not is_outline(points):
        raise ValidationError({"points": "An outline must enclose an area, and not cross itself."})
    return Outline(frame, endoscopist_pseudonym(expert), [list(point) for point in points])


def frame_at(procedure: Procedure, at_s: float) -> int:
    if not 0 <= at_s <= procedure.duration_s:
        raise ValidationError({"at_s": f"It must lie in the procedure's {procedure.duration_s:.0f} seconds."})
    return math.floor((procedure.start_s + at_s) * FPS + 1e-6)


def corners(x1: float, y1: float, x2: float, y2: float) -> list[list[float]]:
    if x2 <= x1 or y2 <= y1:
        raise ValidationError("A box's right edge must lie beyond its left, and its bottom below its top.")
    return [[x1, y1], [x2, y1], [x2, y2], [x1, y2]]


def _joined(intervals: Iterable[Interval]) -> list[list[float]]:
    joined: list[list[float]] = []
    for start_s, end_s in sorted(map(tuple, intervals)):
        if joined and start_s <= joined[-1][1]:
            joined[-1][1] = max(joined[-1][1], end_s)
        else:
            joined.append([start_s, end_s])
    return joined
