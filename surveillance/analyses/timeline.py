"""A procedure's timeline, as shares of its length for the page to draw."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from inference.measurement import FPS, Measurement, View
from inference.summary import frames_of_span
from surveillance.analyses import extensions
from surveillance.analyses.stretches import stretches
from surveillance.intake.models import Procedure

STEPS_S = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200)
MOST_TICKS = 10


@dataclass(frozen=True)
class Stretch:
    start_s: float
    end_s: float
    whole_s: float

    @property
    def place(self) -> str:
        return f"left:{100 * self.start_s / self.whole_s:.3f}%;width:{100 * self.length_s / self.whole_s:.3f}%"

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def start(self) -> str:
        return clock(self.start_s)

    def __str__(self) -> str:
        return f"{self.start} to {clock(self.end_s)}"


@dataclass(frozen=True)
class Timeline:
    length_s: float
    events: list[tuple[int, Stretch]]
    bands: list[tuple[str, str, list[Stretch]]]
    """The style, name and stretches of each state that occurs."""
    ticks: list[Stretch]


def clock(seconds: float) -> str:
    """Such as 6:30, or 6:30.5 where there are tenths."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}".removesuffix(".0")


def timeline_of(
    procedure: Procedure, measurement: Measurement, events: Iterable[tuple[int, int, int]], draws_graphics: bool
) -> Timeline:
    """`events` holds each one's id, first frame and last frame."""
    frames = frames_of_span(measurement.frames, procedure.start_s, procedure.end_s)
    own, length_s = slice(frames.start, frames.stop), max(1, len(frames)) / FPS
    inside = measurement.views[own] == View.INSIDE
    states = {
        ("outside", "Outside the patient"): measurement.views[own] == View.OUTSIDE,
        ("no-signal", "No signal"): measurement.views[own] == View.NO_SIGNAL,
        ("off", "Device off"): inside & ~measurement.graphics[own] if draws_graphics else np.zeros(0, bool),
        ("frozen", "Frozen picture"): inside & measurement.frozen[own],
    }
    bands = [(*state, [Stretch(*run, length_s) for run in stretches(mask)]) for state, mask in states.items()]
    for band in (band for source in extensions.bands for band in source(procedure)):
        within = [(max(0, start_s), min(end_s, length_s)) for start_s, end_s in band.stretches]
        bands.append((band.style, band.name, [Stretch(*run, length_s) for run in within if run[0] < run[1]]))
    if procedure.withdrawal_start_s is not None:
        end_s = min(procedure.withdrawal_end_s or length_s, length_s)
        bands.insert(0, ("withdrawal", "Withdrawal", [Stretch(procedure.withdrawal_start_s, end_s, length_s)]))

    def offset_s(frame: int) -> float:
        return min(max(0, frame - frames.start) / FPS, length_s)

    step_s = next((step for step in STEPS_S if length_s / step <= MOST_TICKS), STEPS_S[-1])
    return Timeline(
        length_s,
        [(pk, Stretch(offset_s(first), offset_s(last + 1), length_s)) for pk, first, last in events],
        [band for band in bands if band[2]],
        [Stretch(at_s, at_s, length_s) for at_s in range(0, int(length_s * 0.97) + 1, step_s)],
    )
