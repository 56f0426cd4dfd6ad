"""Measurements of states that a drawn clip does not show, stored by the real path."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from inference.analysis import analyze, current_instrument
from inference.measurement import BOX, FPS, Marker, Measurement, Scene, Screening
from inference.quality.instrument import quality_instrument
from inference.quality.record import SAMPLE, Quality
from inference.summary import summarize
from surveillance.analyses import running
from surveillance.analyses.active import Outfit
from surveillance.analyses.measuring import Findings


def measurement(frames=120, flagged=(), **values):
    corners = ((0, 0), (639, 0), (639, 359), (0, 359))
    plain = Measurement(
        views=np.zeros(frames, np.uint8),
        frozen=np.zeros(frames, bool),
        graphics=np.ones(frames, bool),
        boxes=np.array([(frame, (300, 100, 380, 180), 0.9) for frame in flagged], BOX),
        scenes=(Scene(0, 640, 360, (0, 0, 640, 360), corners, ()),),
        markers=(Marker("brackets", "cyan", (0, 220, 220), len(flagged)),) if flagged else (),
        screening=Screening(len(flagged), 5, 0, False),
        instrument=current_instrument(),
        warnings=(),
    )
    return replace(plain, **values)


def scores(frames=120, score=4.0, instrument=None):
    """A quality with one score throughout, or one for each second. Above 3 is adequate."""
    samples = np.zeros(len(range(0, frames, FPS)), SAMPLE)
    samples["frame"], samples["open"] = np.minimum(np.arange(len(samples)) * FPS + FPS // 2, frames - 1), True
    for name in ("objective", "blur", "illumination", "glare", "cleansing"):
        samples[name] = score
    samples["adequate"] = samples["cleaning"] = samples["objective"] > 3
    return Quality(samples, frames, instrument or quality_instrument())


def measure_as(*measurements):
    """Runs what is pending, with these in place of the decoder's results, and a quality of 4."""
    findings = [Findings(one, scores(one.frames)) for one in measurements]
    with patch.object(running, "measure", side_effect=findings), detecting_with(measurements[0].instrument):
        running.queue_reanalyses()
        assert running.run_pending() == len(measurements)


def detecting_with(instrument):
    """As after a release that ships another detector."""
    return patch.object(Outfit, "detector", instrument)


def flagged_frames(*parts):
    """What the detector finds when it is called directly. Its accuracy is tested with the detector."""
    flagged = summarize(analyze(parts)).flagged_frames
    assert flagged > 0
    return flagged


def newer_instrument():
    return replace(current_instrument(), revision=current_instrument().revision + 1)
