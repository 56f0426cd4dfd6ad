"""Measures a recording."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from inference.events import EVENT_GAP_S, EVENT_IOU
from inference.geometry import runs
from inference.measurement import FPS, Instrument, Measurement, View
from inference.overlay.classes import CONFIDENCE
from inference.overlay.model import Model
from inference.overlay.reader import AUDIT_SHARE, Reader
from inference.quality.models import QualityModel
from inference.quality.record import Quality
from inference.quality.scoring import Sampler
from inference.video.passing import File, as_paths, one_pass

# Raise this with any change of code that can change a count, so that old and new counts are never compared.
REVISION = 1
TOLERATED_MISS_SHARE = 0.001
TOLERATED_FAINT_SHARE = 0.02


@cache
def shipped_model() -> Model:
    return Model()


def current_instrument(model: Model | None = None) -> Instrument:
    return Instrument((model or shipped_model()).sha256, CONFIDENCE, EVENT_IOU, EVENT_GAP_S, REVISION)


def analyze(
    paths: File | Sequence[File],
    *,
    model: Model | None = None,
    full_pass: bool = False,
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Measurement:
    """Measures one video or still, or several files as the parts of one procedure, in order.

    `full_pass` sends every frame to the detector. `threads` is the decoder's. `progress` gets the share done, and
    starts again if the screen's misses call for a full pass. Raises `InputError` rather than measure part of a file.
    """
    return _measure(as_paths(paths), model or shipped_model(), full_pass, threads, progress)


def analyze_with_quality(
    paths: File | Sequence[File],
    *,
    model: Model | None = None,
    quality_models: Sequence[QualityModel] = (),
    full_pass: bool = False,
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> tuple[Measurement, Quality]:
    """What `analyze` and `score_quality` give, from one pass of the decoder."""
    sampler = Sampler(quality_models)
    return _measure(as_paths(paths), model or shipped_model(), full_pass, threads, progress, sampler), sampler.quality()


def _measure(
    parts: list[Path],
    model: Model,
    full_pass: bool,
    threads: int | None,
    progress: Callable[[float], None] | None,
    sampler: Sampler | None = None,
) -> Measurement:
    def read(screened: bool, sampler: Sampler | None = None) -> Measurement:
        reader = Reader(model, screened=screened)
        for picture in one_pass(parts, threads, progress, sampler.read if sampler else None):
            reader.read(picture)
        return reader.measurement(current_instrument(model))

    measurement = read(not full_pass, sampler)
    screening = measurement.screening
    flagged = len(np.unique(measurement.boxes["frame"]))
    too_many_missed = screening.missed / AUDIT_SHARE > TOLERATED_MISS_SHARE * flagged
    if too_many_missed or screening.faint > max(1, TOLERATED_FAINT_SHARE * flagged):
        measurement = replace(read(screened=False), screening=replace(screening, full_pass=True))
    return replace(measurement, warnings=(*measurement.warnings, *_warnings(measurement)))


def _warnings(measurement: Measurement) -> list[str]:
    views, screening = measurement.views, measurement.screening
    warnings = [
        f"{what} for {flags.sum() / FPS:.1f} s, {effect}: {_stretches(runs(flags))}."
        for flags, what, effect in (
            (views == View.NO_SIGNAL, "No signal", "not measured"),
            (views == View.OUTSIDE, "Outside the patient", "not measured"),
            (measurement.frozen, "Frozen picture", "measured"),
        )
        if flags.any()
    ]
    if not (views == View.INSIDE).any():
        warnings.append("No frame shows the inside of a patient, so nothing was measured.")
    if screening.missed:
        outcome = "every frame then went through the detector" if screening.full_pass else "too few to matter"
        warnings.append(
            f"The screen missed a box on {screening.missed} of {screening.sampled} sampled frames; {outcome}."
        )
    return warnings


def _stretches(spans: list[tuple[int, int]], most: int = 5) -> str:
    listed = ", ".join(f"{start / FPS:.1f} to {end / FPS:.1f} s" for start, end in spans[:most])
    return listed + f" and {len(spans) - most} more" * (len(spans) > most)
