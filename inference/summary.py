"""Counts over a span of a measurement. Needs no decoding, so a span can change freely."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.events import DURATION_CLASSES_S, Event, find_events
from inference.measurement import FPS, Measurement, View


@dataclass(frozen=True, eq=False)
class Summary:
    frames: int
    """The whole timeline, whatever the span."""
    measured_frames: int
    no_signal_frames: int
    outside_frames: int
    switched_off_frames: int | None
    """None where the device is not known to draw permanent graphics: its on-time is unknown."""
    frozen_frames: int
    """Measured frames that show a frozen picture."""
    flagged_frames: int
    boxes: NDArray[np.void]
    events: tuple[Event, ...]

    @property
    def measured_s(self) -> float:
        return self.measured_frames / FPS

    @property
    def fpd_percent(self) -> float | None:
        """None, never zero, where nothing was measured."""
        return 100 * self.flagged_frames / self.measured_frames if self.measured_frames else None

    def per_minute(self, count: int) -> float | None:
        return 60 * count / self.measured_s if self.measured_frames else None

    def events_by_duration(self) -> dict[float, int]:
        """How many events last at least 0, 0.5, 1 and 2 s."""
        return {least: sum(event.duration_s >= least for event in self.events) for least in DURATION_CLASSES_S}


def frames_of_span(frames: int, start_s: float | None, end_s: float | None) -> range:
    """The frames whose middle lies from `start_s` up to, but not at, `end_s`."""
    first = 0 if start_s is None else max(0, math.ceil(start_s * FPS - 0.5))
    return range(first, frames if end_s is None else min(frames, max(0, math.ceil(end_s * FPS - 0.5))))


def measured_in(
    measurement: Measurement, start_s: float | None, end_s: float | None, *, draws_graphics: bool
) -> NDArray[np.bool_]:
    """Whether each frame of the timeline is measured."""
    span = frames_of_span(measurement.frames, start_s, end_s)
    measured = np.zeros(measurement.frames, bool)
    measured[span.start : span.stop] = measurement.views[span.start : span.stop] == View.INSIDE
    return measured & measurement.graphics if draws_graphics else measured


def summarize(
    measurement: Measurement, start_s: float | None = None, end_s: float | None = None, *, draws_graphics: bool = False
) -> Summary:
    """With `draws_graphics`, time without the device's permanent graphics is switched off and is not measured."""
    span = frames_of_span(measurement.frames, start_s, end_s)
    views = measurement.views[span.start : span.stop]
    measured = measured_in(measurement, start_s, end_s, draws_graphics=draws_graphics)
    boxes = measurement.boxes[measured[measurement.boxes["frame"]]]
    return Summary(
        frames=measurement.frames,
        measured_frames=int(measured.sum()),
        no_signal_frames=int((views == View.NO_SIGNAL).sum()),
        outside_frames=int((views == View.OUTSIDE).sum()),
        switched_off_frames=int((views == View.INSIDE).sum() - measured.sum()) if draws_graphics else None,
        frozen_frames=int((measured & measurement.frozen).sum()),
        flagged_frames=len(np.unique(boxes["frame"])),
        boxes=boxes,
        events=find_events(boxes),
    )
