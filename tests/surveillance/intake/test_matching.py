from datetime import UTC, datetime, timedelta

import pytest

from surveillance.intake.matching import Listed, Match, Recorded, match

AMBIGUOUS, SPANS = Match(ambiguous=True), Match(spans_patients=True)


def at(minute):
    return None if minute is None else datetime(2026, 3, 4, 10, tzinfo=UTC) + timedelta(minutes=minute)


@pytest.mark.parametrize(
    ("recordings", "worklist", "expected"),
    [
        pytest.param([(2, 20), (32, 50)], [(0, None), (30, None)], [Match(0), Match(1)], id="a morning's list"),
        pytest.param([(8, 25)], [(0, None)], [Match(0)], id="recorder started late"),
        pytest.param([(12, 25)], [(0, None)], [Match()], id="too far"),
        pytest.param([(12, 25)], [(0, 26)], [Match(0)], id="within a known end"),
        pytest.param([(0, 21), (23, 40)], [(0, None), (20, None)], [Match(0), Match(1)], id="clocks differ"),
        pytest.param([(0, 50)], [(0, None), (30, None)], [SPANS], id="recorder left running"),
        pytest.param([(0, 50)], [(0, 20)], [Match(0, spans_patients=True)], id="second patient not listed"),
        pytest.param([(0, 50)], [(30, None)], [Match(0, spans_patients=True)], id="first patient not listed"),
        pytest.param([(9, 25)], [(0, None), (15, None)], [AMBIGUOUS], id="two could fit"),
        pytest.param([(9, 25)], [(0, 5), (10, 26)], [Match(1)], id="the earlier had ended"),
        pytest.param([(0, 8), (9, 20)], [(0, 20)], [AMBIGUOUS, AMBIGUOUS], id="two recordings of one"),
        pytest.param([(0.5, 0.55), (1.5, 1.55)], [(0, None), (1, None)], [Match(0), Match(1)], id="short clips"),
    ],
)
def test_match(recordings, worklist, expected):
    recorded = [Recorded(key, at(start), at(end)) for key, (start, end) in enumerate(recordings)]
    listed = [Listed(key, at(start), at(end)) for key, (start, end) in enumerate(worklist)]
    assert match(recorded, listed) == match(recorded[::-1], listed[::-1]) == dict(enumerate(expected))
