from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from surveillance.intake.clock import start_of

NOW = datetime.fromisoformat("2026-12-01T00:00Z")


def moment(text):
    return text and datetime.fromisoformat(text)


@pytest.mark.parametrize(
    ("container", "stamp", "expected"),
    [
        pytest.param("2026-03-04T09:02Z", None, "2026-03-04T09:02Z", id="container alone"),
        pytest.param("2026-03-04T10:02", None, "2026-03-04T09:02Z", id="DICOM wall clock"),
        pytest.param(None, "2026-03-04T10:00", "2026-03-04T09:00Z", id="name alone"),
        pytest.param("2026-03-04T09:02Z", "2026-03-04T10:00", "2026-03-04T09:02Z", id="container is finer"),
        pytest.param("2026-03-04T10:02Z", "2026-03-04T10:00", "2026-03-04T09:02Z", id="wall clock labelled UTC"),
        pytest.param("2026-05-01T12:00Z", "2026-03-04T10:00", "2026-03-04T09:00Z", id="exported later"),
        pytest.param("1970-01-01T00:00Z", None, None, id="clock never set"),
        pytest.param("2026-12-09T00:00Z", None, None, id="future"),
        pytest.param("9999-12-31T23:59", None, None, id="end of time"),
        pytest.param(None, "2026-10-25T02:30", None, id="repeated hour"),
        pytest.param(None, None, None, id="nothing"),
    ],
)
def test_start(container, stamp, expected):
    start = start_of(moment(container), moment(stamp), ZoneInfo("Europe/Berlin"), timedelta(), NOW)
    assert (start and start.at) == moment(expected)


def test_a_fast_clock_is_corrected():
    start = start_of(moment("2026-03-04T09:07Z"), None, ZoneInfo("UTC"), timedelta(minutes=7), NOW)
    assert start.at == moment("2026-03-04T09:00Z")
