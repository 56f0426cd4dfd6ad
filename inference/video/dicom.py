"""The video stream that a DICOM file wraps."""

import bisect
import io
import itertools
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import pydicom
from pydicom.encaps import parse_basic_offsets, parse_fragments
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.uid import MPEGTransferSyntaxes
from pydicom.valuerep import DT

from inference.errors import InputError

PIXEL_DATA_HEADER = 12
ITEM_HEADER = 8
SEQUENCE_END = bytes.fromhex("feffdde0")


@dataclass(frozen=True)
class Wrapped:
    stream: BinaryIO
    created_at: datetime | None
    picture_s: float | None
    """How long a picture lasts, for streams that carry no times of their own."""


class Fragments(io.RawIOBase):
    """Pieces of a file, each a start and a length, read as one stream."""

    def __init__(self, file: BinaryIO, pieces: Sequence[tuple[int, int]]) -> None:
        self.file, self.pieces, self.position = file, pieces, 0
        self.ends = list(itertools.accumulate(length for _, length in pieces))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.ends[-1])[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        index = bisect.bisect_right(self.ends, self.position)
        if index == len(self.ends):
            return 0
        (start, length), left = self.pieces[index], self.ends[index] - self.position
        self.file.seek(start + length - left)
        data = self.file.read(min(left, len(buffer)))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


def unwrap(path: Path, file: BinaryIO) -> Wrapped:
    try:
        file.seek(0)
        tags = pydicom.dcmread(file, stop_before_pixels=True)
        syntax = tags.file_meta.TransferSyntaxUID
        if syntax not in MPEGTransferSyntaxes:
            raise InputError(path, f"is DICOM with no MPEG-2, H.264 or HEVC video (it holds {syntax.name})")
        file.seek(PIXEL_DATA_HEADER, io.SEEK_CUR)
        parse_basic_offsets(file)
        pieces = []
        for offset in parse_fragments(file)[1]:
            file.seek(offset + 4)
            pieces.append((offset + ITEM_HEADER, int.from_bytes(file.read(4), "little")))
        file.seek(sum(pieces[-1]))
        if file.read(4) != SEQUENCE_END:
            raise InputError(path, "is cut off: its DICOM pixel data has no end")
        rate = tags.get("CineRate") or tags.get("RecommendedDisplayFrameRate")
        picture_s = float(tags.FrameTime) / 1000 if tags.get("FrameTime") else rate and 1 / float(rate)
        return Wrapped(io.BufferedReader(Fragments(file, pieces)), _created_at(tags), picture_s)
    except (InvalidDicomError, BytesLengthException, AttributeError, EOFError, IndexError, ValueError, struct.error):
        raise InputError(path, "is a cut-off or damaged DICOM file") from None


def _created_at(tags: pydicom.Dataset) -> datetime | None:
    moments = [str(tags.get("AcquisitionDateTime") or "")]
    moments += [
        f"{tags.get(f'{kind}Date') or ''}{tags.get(f'{kind}Time') or ''}" for kind in ("Acquisition", "Content")
    ]
    # A date alone is no time of a procedure.
    moment = next((moment for moment in moments if len(moment) >= len("YYYYMMDDHHMM")), None)
    if moment is None:
        return None
    offset = "" if moment[-5] in "+-" else tags.get("TimezoneOffsetFromUTC") or ""
    try:
        return datetime.fromisoformat(DT(moment + offset).isoformat())
    except ValueError:
        return None
