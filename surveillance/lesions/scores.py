"""Keeps each procedure's scores in line with its marks and its analyses."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from audit import trail
from audit.signatures import digest
from inference.summary import frames_of_span, measured_in
from surveillance.analyses.models import Analysis, Span, Tally
from surveillance.analyses.results import measurement_of
from surveillance.intake.models import Procedure
from surveillance.lesions.models import Lesion, Score


def follow_procedures(procedures: Sequence[Procedure], **kwargs: Any) -> None:
    for procedure in procedures:
        if procedure.lesion_marked:
            rescore(procedure)


def rescore(procedure: Procedure) -> None:
    """Call inside `trail.transaction()`. Like counts, scores are kept for every instrument that measured it."""
    lesions = list(Lesion.objects.filter(procedure=procedure))
    marks = [(lesion.number, lesion.intervals, lesion.packed_outlines) for lesion in lesions]
    kept = {score.instrument_id: score for score in Score.objects.filter(procedure=procedure)}
    for tally in Tally.objects.filter(procedure=procedure, span=Span.WHOLE, analysis__isnull=False) if lesions else ():
        score = kept.pop(tally.instrument_id, None) or Score(procedure=procedure, instrument_id=tally.instrument_id)
        grounds = digest([tally.analysis_id, tally.start_s, tally.end_s, tally.switched_off_frames, marks])
        if score.grounds != grounds:
            score.grounds = grounds
            _score(score, tally, lesions)
    for score in kept.values():
        trail.delete(score, "withdrawn")


def _score(score: Score, tally: Tally, lesions: list[Lesion]) -> None:
    from surveillance.lesions import scoring

    score.analysis = Analysis.objects.get(pk=tally.analysis_id or 0)
    measurement, offset_s = measurement_of(score.analysis), tally.start_s or 0
    frames, draws_graphics = measurement.frames, tally.switched_off_frames is not None
    marks = [
        scoring.Marks(
            [frames_of_span(frames, offset_s + start_s, offset_s + end_s) for start_s, end_s in lesion.intervals],
            [(outline.frame, outline.points) for outline in lesion.outlines if outline.frame < frames],
        )
        for lesion in lesions
    ]
    measured = measured_in(measurement, tally.start_s, tally.end_s, draws_graphics=draws_graphics)
    found = scoring.score(measurement.boxes, measured, marks)
    score.lesions = {str(lesion.number): asdict(one) for lesion, one in zip(lesions, found.lesions, strict=True)}
    score.outside_frames, score.outside_flagged_frames = found.outside_frames, found.outside_flagged_frames
    trail.save(score, "scored")
