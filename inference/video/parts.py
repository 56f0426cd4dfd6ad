"""Which of the files that share a recorder's name make up the recording."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

JOIN_TOLERANCE_S = 5.0
# A recorder splits just short of 4 GB, so a file of this size was ended by the split, not by a person.
SPLIT_BYTES = 3_700_000_000


@dataclass(frozen=True)
class Piece:
    key: int
    number: int
    size: int
    duration_s: float | None
    """None for a file that cannot be read."""
    started_at: datetime | None
    """From the container alone: a folder's time is the same for every part."""


@dataclass(frozen=True)
class Assembly:
    parts: tuple[Piece, ...]
    missing: bool
    """A part's number is skipped."""
    unsure: tuple[Piece, ...]
    """Named like parts, but their times do not show whether they continue the recording or are edited from it."""


def assemble(pieces: Iterable[Piece], *, unsure_are_parts: bool = False) -> Assembly:
    """Edited clips get the same suffix as parts, so a name alone never joins two files."""
    first, *later = sorted({piece.key: piece for piece in pieces}.values(), key=lambda piece: piece.number)
    parts, unsure = [first], []
    for piece in later:
        continues = _continues(parts[-1], piece)
        if continues or (continues is None and unsure_are_parts):
            parts.append(piece)
        elif continues is None:
            unsure.append(piece)
    numbers = {piece.number for piece in (first, *later)}
    return Assembly(tuple(parts), numbers != set(range(max(numbers) + 1)), tuple(unsure))


def _continues(earlier: Piece, later: Piece) -> bool | None:
    if earlier.duration_s is None or later.duration_s is None:
        return True  # The whole recording is then held as damaged, rather than counted without a part.
    if earlier.started_at and later.started_at and earlier.started_at != later.started_at:
        apart_s = (later.started_at - earlier.started_at).total_seconds()
        tolerance_s = min(JOIN_TOLERANCE_S, max(1.0, earlier.duration_s / 4))
        if abs(apart_s - earlier.duration_s) <= tolerance_s:
            return True
        # Some recorders stamp a file when they close it.
        if earlier.size >= SPLIT_BYTES and abs(apart_s - later.duration_s) <= tolerance_s:
            return True
        if apart_s > 0 and apart_s + later.duration_s <= earlier.duration_s + tolerance_s:
            return False
        return None
    return True if earlier.size >= SPLIT_BYTES else None
