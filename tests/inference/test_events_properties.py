from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.events import find_events, find_tracks
from inference.geometry import iou

LONGEST_GAP = 6
seeded = settings(derandomize=True, deadline=None, max_examples=100)


def as_boxes(rows):
    return np.array(sorted(rows), [("frame", "i4"), ("xyxy", "f4", 4)])


@seeded
@given(st.lists(st.sets(st.integers(0, 60), max_size=25), max_size=3))
def test_boxes_far_apart_each_give_their_own_runs(frames_by_place):
    rows, runs = [], []
    for place, frames in enumerate(map(sorted, frames_by_place)):
        rows += [(frame, (100 * place, 0, 100 * place + 50, 50)) for frame in frames]
        cuts = np.flatnonzero(np.diff(frames) > LONGEST_GAP + 1) + 1
        runs += [(100 * place, run[0], run[-1]) for run in np.split(frames, cuts) if len(run)]
    found = [(event.key_box[0], event.first_frame, event.last_frame) for event in find_events(as_boxes(rows))]
    assert sorted(found) == sorted(runs)


@seeded
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 60), st.integers(0, 60), st.integers(5, 60)), max_size=40))
def test_every_box_is_in_one_event_whose_steps_follow_the_rule(squares):
    boxes = as_boxes((frame, (x, y, x + side, y + side)) for frame, x, y, side in squares)
    tracks = find_tracks(boxes)
    assert sorted(row for track in tracks for row in track) == list(range(len(boxes)))
    for earlier, later in (pair for track in tracks for pair in pairwise(boxes[track])):
        assert 1 <= later["frame"] - earlier["frame"] <= LONGEST_GAP + 1
        assert iou(earlier["xyxy"].tolist(), later["xyxy"].tolist()) >= 0.2
