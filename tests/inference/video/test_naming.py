from datetime import datetime

import pytest

from inference.video.naming import read_name, recording_order


@pytest.mark.parametrize("dash", ["-", "–"])
def test_parts_share_a_series_and_sort_in_recording_order(dash):
    names = [f"case/V0001{dash}002.mp4", f"case/V0001{dash}001.MP4", "case/V0001.mp4"]
    assert [read_name(name).part for name in sorted(names, key=recording_order)] == [0, 1, 2]
    assert len({read_name(name).series for name in names}) == 1


def test_the_same_name_in_another_folder_is_another_series():
    assert read_name("a/V0001.mp4").series != read_name("b/V0001.mp4").series


def test_numbered_cases_are_not_parts():
    assert read_name("case-001.mp4").series != read_name("case-002.mp4").series


def test_second_channel():
    assert [read_name(name).second_channel for name in ("W0001.mp4", "W0001-001.mp4", "V0001.mp4")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("path", "stamp"),
    [
        ("20260304_101500_MVR123/V0001.mp4", "2026-03-04T10:15:00"),
        ("20260304_101500_20010203_MVR123/V0001.mp4", "2026-03-04T10:15:00"),
        ("20260304_080000/2026-03-04 10-15-00.mkv", "2026-03-04T10:15:00"),
        ("20261304_101500/V0001.mp4", None),
        ("120260304_101500/V0001.mp4", None),
    ],
)
def test_stamp(path, stamp):
    assert read_name(path).stamp == (stamp and datetime.fromisoformat(stamp))
