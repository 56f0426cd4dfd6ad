"""Checks on what a unit draws. They need no baseline, and take in procedures with polyps too."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from surveillance.analyses.models import Span, Tally
from surveillance.intake.models import Exclusion
from surveillance.monitoring.models import Alarm, Kind
from surveillance.monitoring.subjects import Subject
from surveillance.plans.baselines import baseline_in_force
from surveillance.plans.models import Plan

# One endoscopist may switch the device off for a procedure, and one recording may mislead.
IN_A_ROW = 2
DEAD_SHARE = 0.9
FEWEST_BOXES = 10
FEWEST_BEFORE, MOST_BEFORE = 3, 10
# In RGB. A colour near the edge of its name changes name from one recording to the next.
LEAST_COLOUR_DISTANCE = 60
LOOK_BACK = 60
USABLE = ("", Exclusion.LESION, Exclusion.REPORTED_LESION, Exclusion.UNKNOWN_FINDING, Exclusion.NOTHING_MEASURED)


class Seen(NamedTuple):
    procedure_id: int
    at: datetime
    deployment_id: int
    version_id: int
    instrument_id: int
    frames: int
    switched_off_frames: int | None
    markers: list[dict[str, Any]]


def alarms_on(unit: Subject, plan: Plan, since: datetime) -> Iterator[Alarm]:
    """Unsaved."""
    seen = _seen(unit, since)
    for kind, find in ((Kind.DEAD_OVERLAY, _dead_overlay), (Kind.MARKERS, _other_markers)):
        restart = unit.last_restart(kind)
        if found := find([one for one in seen if one.at > restart], since):
            run, finding = found
            yield Alarm(
                kind=kind,
                unit_id=unit.unit_id,
                version_id=run[-1].version_id,
                plan=plan,
                baseline=baseline_in_force(unit.unit_id or 0, unit.site_id),
                procedure_id=run[-1].procedure_id,
                at=run[-1].at,
                began_at=run[0].at,
                finding=finding,
            )


def _seen(unit: Subject, since: datetime) -> list[Seen]:
    tallies = Tally.objects.filter(
        current=True, span=Span.WHOLE, analysis__isnull=False, procedure__exclusion__in=USABLE
    ).filter(**unit.lookups("procedure__"))
    rows = tallies.order_by("procedure__started_at", "procedure_id").values_list(
        *("procedure", "procedure__started_at", "procedure__deployment", "procedure__deployment__version"),
        *("instrument", "frames", "switched_off_frames", "analysis__markers"),
    )
    earlier = list(rows.filter(procedure__started_at__lt=since).reverse()[:LOOK_BACK])
    return list(map(Seen._make, [*reversed(earlier), *rows.filter(procedure__started_at__gte=since)]))


def _dead_overlay(seen: Sequence[Seen], since: datetime) -> tuple[Sequence[Seen], str] | None:
    def dead(one: Seen) -> bool:
        off = one.switched_off_frames or 0
        return off > DEAD_SHARE * (off + one.frames)

    # A recording with no picture from inside a patient says nothing either way.
    for is_dead, group in groupby((one for one in seen if one.frames or one.switched_off_frames), dead):
        run = list(group)
        if is_dead and len(run) >= IN_A_ROW and run[-1].at >= since:
            return run[:IN_A_ROW], (
                f"In {IN_A_ROW} procedures in a row, the graphics that this version always draws were missing for over"
                f" {DEAD_SHARE:.0%} of the time."
            )
    return None


def _other_markers(seen: Sequence[Seen], since: datetime) -> tuple[Sequence[Seen], str] | None:
    """Within one deployment, so an upgrade or a move on record explains a new look; and by one instrument."""
    marked = (one for one in seen if one.markers and one.markers[0]["boxes"] >= FEWEST_BOXES)
    for _, group in groupby(marked, lambda one: (one.deployment_id, one.instrument_id)):
        ran = list(group)
        for start in range(FEWEST_BEFORE, len(ran) - IN_A_ROW + 1):
            before, run = ran[max(0, start - MOST_BEFORE) : start], ran[start : start + IN_A_ROW]
            known = [marker for one in before for marker in one.markers]
            # A device may have several looks. One that was seen only once before is not yet one of them.
            unlike = (sum(_alike(one.markers[0], marker) for marker in known) < IN_A_ROW for one in run)
            if run[-1].at >= since and all(unlike):
                usual = Counter(_look(one.markers[0]) for one in before).most_common(1)[0][0]
                return run, (
                    f"Its markers were {usual}, and are now {_look(run[-1].markers[0])}."
                    " No upgrade or move is on record for that time."
                )
    return None


def _alike(one: dict[str, Any], other: dict[str, Any]) -> bool:
    same_colour = one["colour"] == other["colour"] or math.dist(one["rgb"], other["rgb"]) < LEAST_COLOUR_DISTANCE
    return bool(one["shape"] == other["shape"] and same_colour)


def _look(marker: dict[str, Any]) -> str:
    return f"{marker['colour']} ({marker['shape']})"
