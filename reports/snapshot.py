"""What a report says, frozen. It is embedded in the PDF, under the seal, so that anyone can recompute it.

It holds no date and no procedure's identity, and its counts are sorted so that their order tells nothing.
"""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from surveillance.stats.comparison import Comparison, Method, compare
from surveillance.stats.groups import Group, Tally

# Keys may be added within a format. A change to what a key means, or to how a statistic is computed, needs a new
# format, and the old one's computation kept: reports outlive releases.
FORMAT = 1
FILE_NAME = "cadewatch-snapshot.json"
_ALWAYS_STATED = ("groups", "ratio", "ratio_ci", "p_value", "tests", "verdict")


class SnapshotError(Exception):
    """The statistics cannot be recomputed from this."""


@dataclass(frozen=True)
class Side:
    """One software version, and its procedures."""

    group: Group
    vendor: str
    udi_di: str
    on_time_known: bool
    excluded: Mapping[str, int]
    """The number of procedures left out for each reason."""


@dataclass(frozen=True)
class InstrumentNote:
    key: str
    name: str
    settings: Mapping[str, Any]
    imported: bool


@dataclass(frozen=True)
class Snapshot:
    sides: tuple[Side, Side]
    result: Comparison
    span: str
    instrument: InstrumentNote | None
    """None when no procedure counts."""
    audit_head: str
    synthetic: bool

    def to_bytes(self) -> bytes:
        document = {"format": FORMAT, "kind": "comparison", **asdict(self)}
        for side in document["sides"]:
            counts = side["group"].pop("tallies")
            side["name"] = side.pop("group")["name"]
            side["procedures"] = sorted(counts, key=lambda c: (c["flagged_frames"], c["frames"], json.dumps(c)))
        return json.dumps(document, sort_keys=True, ensure_ascii=False, allow_nan=False).encode()


def recompute(data: bytes) -> tuple[Comparison, list[str]]:
    """The comparison that a snapshot's counts give, and each figure that the snapshot states otherwise."""
    try:
        document = json.loads(data)
        if (document["format"], document["kind"]) != (FORMAT, "comparison"):
            raise SnapshotError(f"its snapshot has format {document['format']!r}: a later cadewatch may read it")
        first, second = (Group(side["name"], tuple(map(_tally, side["procedures"]))) for side in document["sides"])
        stated = document["result"]
        result = compare(first, second, Method(**stated["method"]))
        return result, list(_differences({key: stated[key] for key in (*_ALWAYS_STATED, *stated)}, asdict(result), ""))
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
        raise SnapshotError(f"its snapshot is not well formed ({type(error).__name__}: {error})") from error


def _tally(counts: Mapping[str, Any]) -> Tally:
    if not 0 <= counts["flagged_frames"] <= counts["frames"]:
        raise SnapshotError("a procedure in its snapshot has an impossible number of flagged frames")
    events = None if counts["events"] is None else tuple(counts["events"])
    return Tally(counts["frames"], counts["flagged_frames"], counts["seconds"], counts["boxes"], events)


def _differences(stated: Any, found: Any, path: str) -> Iterator[str]:
    if isinstance(stated, dict) and isinstance(found, dict):
        for key in stated:
            yield from _differences(stated[key], found[key], f"{path}.{key}" if path else key)
    elif isinstance(stated, list) and isinstance(found, tuple) and len(stated) == len(found):
        for index, pair in enumerate(zip(stated, found, strict=True)):
            yield from _differences(*pair, f"{path}[{index}]")
    elif not _same(stated, found):
        yield f"{path} is stated as {stated}, but the counts give {found}"


def _same(stated: Any, found: Any) -> bool:
    """The last digits of a float differ between machines."""
    if isinstance(stated, float) and isinstance(found, float):
        return math.isclose(stated, found, rel_tol=1e-7, abs_tol=1e-15)
    return bool(stated == found)
