import numpy as np
import pytest

from inference import Measurement, View, summarize
from inference.events import find_events
from inference.measurement import BOX, Instrument, Landmark, Marker, Scene, Screening

HERE, NEARBY, ELSEWHERE = (0, 0, 100, 100), (40, 0, 140, 100), (300, 0, 400, 100)


def rows(*boxes):
    return np.array([(frame, box, 0.9) for frame, box in boxes], BOX)


def spans(*boxes):
    return [(event.first_frame, event.last_frame) for event in find_events(rows(*boxes))]


@pytest.fixture
def measurement():
    views = np.array([View.OUTSIDE] * 30 + [View.INSIDE] * 240 + [View.NO_SIGNAL] * 30, np.uint8)
    return Measurement(
        views=views,
        frozen=np.arange(300) // 30 == 2,
        graphics=np.arange(300) < 150,
        boxes=rows((40, HERE), (40, ELSEWHERE), *((frame, HERE) for frame in range(200, 230))),
        scenes=(Scene(0, 640, 360, (1, 2, 3, 4), ((1, 2), (3, 4)), ((1, 1, 2, 2),)),),
        markers=(Marker("rectangle", "green", (0, 255, 0), 32),),
        screening=Screening(31, 5, 0, False),
        instrument=Instrument("ab" * 32, 0.4, 0.2, 0.2, 1),
        warnings=("Nguyễn",),
        landmarks=(Landmark(0.0, 0, 3000, 48),),
    )


def test_an_event_bridges_a_gap_of_a_fifth_of_a_second_and_no_more():
    assert spans((0, HERE), (7, NEARBY), (15, NEARBY)) == [(0, 7), (15, 15)]


def test_boxes_that_do_not_overlap_are_separate_events():
    assert spans((0, HERE), (1, ELSEWHERE), (1, HERE), (2, ELSEWHERE)) == [(0, 1), (1, 2)]


def test_an_event_takes_one_box_a_frame():
    assert spans((0, HERE), (1, NEARBY), (1, HERE)) == [(0, 1), (1, 1)]


def test_only_frames_inside_the_patient_are_measured(measurement):
    summary = summarize(measurement)
    assert (summary.frames, summary.measured_frames, summary.flagged_frames, len(summary.boxes)) == (300, 240, 31, 32)
    assert (summary.outside_frames, summary.no_signal_frames, summary.frozen_frames) == (30, 30, 30)
    assert summary.fpd_percent == pytest.approx(100 * 31 / 240)
    assert summary.events_by_duration() == {0: 3, 0.5: 1, 1: 1, 2: 0}
    assert summary.switched_off_frames is None


def test_a_span_cuts_events_at_its_edge(measurement):
    summary = summarize(measurement, 5, 7)
    assert (summary.measured_frames, summary.flagged_frames) == (60, 10)
    assert [(event.start_s, event.end_s) for event in summary.events] == [(200 / 30, 7)]


def test_time_switched_off_leaves_the_denominator(measurement):
    summary = summarize(measurement, draws_graphics=True)
    assert (summary.measured_frames, summary.switched_off_frames, summary.flagged_frames) == (120, 120, 1)


def test_nothing_measured_is_not_zero(measurement):
    assert summarize(measurement, 0, 1).fpd_percent is None


def test_stored_form_reads_back_whole(measurement):
    again = Measurement.from_bytes(measurement.to_bytes())
    for name, value in vars(measurement).items():
        assert (
            np.array_equal(getattr(again, name), value)
            if isinstance(value, np.ndarray)
            else getattr(again, name) == value
        )
