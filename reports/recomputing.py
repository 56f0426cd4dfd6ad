"""What every kind of snapshot shares: its name, its format, and how its figures are held against fresh ones."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

# Keys may be added within a format. A change to what a key means, or to how a statistic is computed, needs a new
# format, and the old one's computation kept: reports outlive releases.
FORMAT = 1
FILE_NAME = "cadewatch-snapshot.json"


class SnapshotError(Exception):
    """The statistics cannot be recomputed from this."""


@dataclass(frozen=True)
class Recomputed:
    summary: str
    """What the counts say, in a sentence."""
    differences: Sequence[str]
    """Each figure that the snapshot states otherwise."""
    not_recomputed: Sequence[str] = ()


def differences(stated: Any, found: Any, path: str = "") -> Iterator[str]:
    """Only what is stated is compared, since a later release may compute more."""
    if isinstance(stated, dict) and isinstance(found, dict):
        for key in stated:
            yield from differences(stated[key], found[key], f"{path}.{key}" if path else key)
    elif isinstance(stated, list) and isinstance(found, tuple | list) and len(stated) == len(found):
        for index, (one, other) in enumerate(zip(stated, found, strict=True)):
            yield from differences(one, other, f"{path}[{index}]")
    elif not _same(stated, found):
        yield f"{path} is stated as {stated}, but the counts give {found}"


def _same(stated: Any, found: Any) -> bool:
    """The last digits of a float differ between machines."""
    if isinstance(stated, float) and isinstance(found, float):
        return math.isclose(stated, found, rel_tol=1e-7, abs_tol=1e-15)
    return bool(stated == found)
