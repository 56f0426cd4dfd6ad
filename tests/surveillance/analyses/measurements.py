"""Measurements of states that a drawn clip does not show, stored by the real path."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from inference.analysis import analyze, current_instrument
from inference.measurement import BOX, Marker, Measurement, Scene, Screening
from inference.summary import summarize
from surveillance.analyses import running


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


def measure_as(*measurements):
    """Runs what is pending, with these in place of the decoder's results."""
    with (
        patch.object(running, "_measure", side_effect=measurements),
        patch.object(running, "_instrument_key", return_value=measurements[0].instrument.key),
    ):
        running.queue_reanalyses()
        assert running.run_pending() == len(measurements)


def flagged_frames(*parts):
    """What the detector finds when it is called directly. Its accuracy is tested with the detector."""
    flagged = summarize(analyze(parts)).flagged_frames
    assert flagged > 0
    return flagged


def newer_instrument():
    return replace(current_instrument(), revision=current_instrument().revision + 1)
