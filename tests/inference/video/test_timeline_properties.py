from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.video.timeline import pictures
from tests.inference.clips import write

SHADE = 12
# In milliseconds, which Matroska stores exactly.
parts = st.lists(st.lists(st.integers(4, 200), min_size=1, max_size=6), min_size=1, max_size=3)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(parts=parts, start_ms=st.integers(0, 5000))
def test_each_frame_is_the_picture_then_on_screen(tmp_path_factory, parts, start_ms):
    folder, paths, shown_ms, end_ms = tmp_path_factory.mktemp("parts"), [], [], 0
    for steps in parts:
        times_ms = np.cumsum([0, *steps]).tolist()
        greys = [np.full((64, 64, 3), SHADE * (len(shown_ms) + n), np.uint8) for n in range(len(times_ms))]
        times = [(start_ms + time) / 1000 for time in times_ms]
        paths.append(write(folder / f"{len(paths)}.mkv", greys, "ffv1", times=times))
        shown_ms += [end_ms + time for time in times_ms]
        end_ms = shown_ms[-1] + steps[-1]

    found = [
        (frame, round(picture.frame.to_ndarray(format="rgb24").mean() / SHADE))
        for picture in pictures(paths)
        for frame in picture.frames
    ]
    count = max(1, int(Fraction(end_ms * 30, 1000) + Fraction(1, 2)))
    looked_ms = [Fraction(1000 * (2 * frame + 1), 60) + 1 for frame in range(count)]
    assert found[:count] == [(k, sum(time <= at for time in shown_ms) - 1) for k, at in enumerate(looked_ms)]
    assert len(found) == count
