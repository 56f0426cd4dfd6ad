"""Pairs one room's recordings with its worklist. The result depends on neither's order of arrival."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import zip_longest

# Worklist times are typed by people and kept to the minute, on another clock than the recorder's.
TOLERANCE = timedelta(minutes=10)
SHORTEST_EXAMINATION = timedelta(minutes=5)
# A recording that outlasts its examination by more has room for a patient who is not on the worklist.
OVERRUN = timedelta(minutes=15)


@dataclass(frozen=True)
class Recorded:
    key: int
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Listed:
    key: int
    start: datetime
    end: datetime | None


@dataclass(frozen=True)
class Match:
    examination: int | None = None
    ambiguous: bool = False
    spans_patients: bool = False
    candidates: tuple[int, ...] = field(default=(), compare=False)
    """The examinations that an ambiguous recording may show."""


def match(recordings: Sequence[Recorded], worklist: Sequence[Listed]) -> dict[int, Match]:
    """A pair is made only where each is the other's only candidate: a wrong one could count a polyp as false."""
    slots = _slots(worklist)
    within = {
        recording.key: [listed for listed, end in slots if _mostly_overlap(recording, listed.start, end)]
        for recording in recordings
    }
    placed = {listed for found in within.values() for listed in found}
    candidates = {key: list(found) for key, found in within.items()}
    for listed in set(worklist) - placed:
        near = [one for one in recordings if _overlap(one, listed.start, listed.end or listed.start) >= -TOLERANCE]
        free = [one for one in near if not within[one.key]]
        # With no end on the list, it may have run on into a recording that seems to be another's.
        for recording in free or ([] if listed.end else near):
            candidates[recording.key].append(listed)
    claims = Counter(listed for found in candidates.values() for listed in found)
    return {
        recording.key: _decide(recording, within[recording.key], candidates[recording.key], claims)
        for recording in recordings
    }


def overlap_each_other(one: Recorded, other: Recorded) -> bool:
    """One room holds one examination at a time, so these are one examination or have a wrong time."""
    return _overlap(one, other.start, other.end) > min(one.end - one.start, other.end - other.start) / 2


def _decide(recording: Recorded, within: list[Listed], candidates: list[Listed], claims: Counter[Listed]) -> Match:
    if len(within) > 1:
        return Match(spans_patients=True)
    if not candidates:
        return Match()
    listed = candidates[0]
    if len(candidates) > 1 or claims[listed] > 1:
        return Match(ambiguous=True, candidates=tuple(one.key for one in candidates))
    if max(listed.start - recording.start, recording.end - (listed.end or recording.end)) > OVERRUN:
        return Match(listed.key, spans_patients=True)
    return Match(listed.key)


def _slots(worklist: Sequence[Listed]) -> list[tuple[Listed, datetime]]:
    """Each examination with its end, or with the least that it can have lasted."""
    ordered = sorted(worklist, key=lambda listed: listed.start)
    slots = []
    for listed, following in zip_longest(ordered, ordered[1:]):
        least = listed.start + SHORTEST_EXAMINATION
        slots.append((listed, listed.end or (min(least, following.start) if following else least)))
    return slots


def _overlap(recording: Recorded, start: datetime, end: datetime) -> timedelta:
    """Negative where there is a gap."""
    return min(recording.end, end) - max(recording.start, start)


def _mostly_overlap(recording: Recorded, start: datetime, end: datetime) -> bool:
    return _overlap(recording, start, end) >= min((end - start) / 2, (recording.end - recording.start) / 3)
