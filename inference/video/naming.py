"""What a recorder says through its file and folder names. Names identify patients, so none is ever stored."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

# MediCapture: V0001.mp4, V0001-001.mp4 (hyphen or en dash), and W0001.mp4 for a simultaneous second channel.
RECORDER_STEM = re.compile(r"(?P<series>(?:.*_)?(?P<channel>[VW])\d{4})(?:[-–](?P<part>\d{3}))?", re.IGNORECASE)
STAMP = re.compile(r"(?<!\d)(20\d\d)-?(\d\d)-?(\d\d)[_T -](\d\d)[-._]?(\d\d)[-._]?(\d\d)(?!\d)")


@dataclass(frozen=True)
class RecorderName:
    series: str
    """The same for every part of one recording."""
    part: int
    second_channel: bool
    stamp: datetime | None
    """The recorder's wall clock, from the file's name or else the nearest folder's."""


def read_name(relative_path: str) -> RecorderName:
    path = PurePosixPath(relative_path)
    stamp = next(filter(None, map(_stamp_in, reversed(path.parts))), None)
    match = RECORDER_STEM.fullmatch(path.stem)
    if match is None:
        return RecorderName(relative_path, 0, False, stamp)
    series = str(path.with_name(match["series"].upper() + path.suffix.lower()))
    return RecorderName(series, int(match["part"] or 0), match["channel"].upper() == "W", stamp)


def recording_order(relative_path: str) -> tuple[str, int]:
    """A byte sort would put V0001-001.mp4 before V0001.mp4."""
    name = read_name(relative_path)
    return name.series, name.part


def _stamp_in(name: str) -> datetime | None:
    match = STAMP.search(name)
    if match is None:
        return None
    try:
        return datetime.fromisoformat("{}-{}-{}T{}:{}:{}".format(*match.groups()))
    except ValueError:
        return None
