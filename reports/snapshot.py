"""What a report says and the counts behind it, frozen. It is embedded in the PDF, so that anyone can recompute it.

It holds no day and no procedure's identity, and its counts are sorted so that their order tells nothing.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from reports.content import Content
from reports.recomputing import FORMAT, Recomputed, SnapshotError, differences
from surveillance.stats import wording
from surveillance.stats.comparison import Comparison, Method, compare
from surveillance.stats.groups import Group, Tally, describe

KINDS = ("comparison", "periodic", "trend")
_ALWAYS_STATED = ("groups", "ratio", "ratio_ci", "p_value", "tests", "verdict")
# Named one by one, because a tally also knows its site and endoscopist.
_COUNTS = ("flagged_frames", "frames", "seconds", "boxes", "events")


@dataclass(frozen=True)
class Side:
    """A set of procedures: a software version's, a period's or a baseline's."""

    group: Group
    vendor: str
    udi_di: str
    on_time_known: bool
    excluded: Mapping[str, int]
    """The number of procedures left out for each reason."""


@dataclass(frozen=True)
class Compared:
    sides: tuple[int, int]
    """Positions among the snapshot's sides, the reference first."""
    result: Comparison


@dataclass(frozen=True)
class InstrumentNote:
    key: str
    name: str
    settings: Mapping[str, Any]
    imported: bool


@dataclass(frozen=True)
class Snapshot:
    kind: str
    sides: Sequence[Side]
    comparisons: Sequence[Compared]
    """One, in a snapshot of the kind "comparison", which states it as `result`."""
    span: str
    instrument: InstrumentNote | None
    """None when no procedure counts."""
    audit_head: str
    content: Content
    not_recomputed: Sequence[str]
    """What the report states that these counts do not give."""

    def to_bytes(self) -> bytes:
        document = {
            "format": FORMAT,
            "kind": self.kind,
            "sides": [_stated(side) for side in self.sides],
            "span": self.span,
            "instrument": self.instrument and asdict(self.instrument),
            "audit_head": self.audit_head,
            "synthetic": self.content.synthetic,
            "content": asdict(self.content),
            "not_recomputed": self.not_recomputed,
        }
        if self.kind == "comparison":
            document["result"] = asdict(self.comparisons[0].result)
        else:
            document["comparisons"] = [asdict(one) for one in self.comparisons]
        return json.dumps(document, sort_keys=True, ensure_ascii=False, allow_nan=False).encode()


def recompute(document: Mapping[str, Any]) -> Recomputed:
    """Run the unadjusted tests again on a snapshot's counts."""
    groups = [Group(side["name"], tuple(map(_tally, side["procedures"]))) for side in document["sides"]]
    single = document["kind"] == "comparison"
    comparisons = [{"sides": (0, 1), "result": document["result"]}] if single else document["comparisons"]
    wrong: list[str] = []
    sentences = []
    for index, one in enumerate(comparisons):
        (first, second), stated = one["sides"], one["result"]
        result = compare(groups[first], groups[second], Method(**stated["method"]))
        stated = {key: stated[key] for key in (*_ALWAYS_STATED, *stated)}
        wrong += differences(stated, asdict(result), "" if single else f"comparisons[{index}]")
        sentences.append(wording.sentence(result))
    for index, (side, group) in enumerate(zip(document["sides"], groups, strict=True)):
        wrong += differences(side.get("description", {}), asdict(describe(group)), f"sides[{index}]")
    return Recomputed(" ".join(sentences) or "Nothing is compared.", wrong, document.get("not_recomputed", ()))


def _stated(side: Side) -> dict[str, Any]:
    counts = ({name: getattr(tally, name) for name in _COUNTS} for tally in side.group.tallies)
    return {
        "name": side.group.name,
        "vendor": side.vendor,
        "udi_di": side.udi_di,
        "on_time_known": side.on_time_known,
        "excluded": side.excluded,
        "description": asdict(describe(side.group)),
        "procedures": sorted(counts, key=lambda one: (one["flagged_frames"], one["frames"], repr(one))),
    }


def _tally(counts: Mapping[str, Any]) -> Tally:
    if not 0 <= counts["flagged_frames"] <= counts["frames"]:
        raise SnapshotError("a procedure in its snapshot has an impossible number of flagged frames")
    events = None if counts["events"] is None else tuple(counts["events"])
    return Tally(counts["frames"], counts["flagged_frames"], counts["seconds"], counts["boxes"], events)
