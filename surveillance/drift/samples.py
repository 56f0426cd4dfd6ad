"""An upgrade's sample: its units' last procedures before the change and their first after it, chosen by time alone."""

import json
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.snapshots import encode
from surveillance.analyses import active
from surveillance.analyses.counts import Counts, ProcedureCounts, ProcedureQuality, counts_of, procedures_of
from surveillance.analyses.models import Instrument, Scorer, Span
from surveillance.drift.models import Upgrade
from surveillance.intake.models import Exclusion, Procedure
from surveillance.registry.models import Deployment, SoftwareVersion

WITHDRAWN = "The deployments were corrected, and no longer show this upgrade."


@dataclass(frozen=True)
class Sample:
    before: Counts
    after: Counts
    waiting_for: str = ""
    """Why it cannot be decided on. Empty: it is complete."""

    @property
    def sides(self) -> tuple[Counts, Counts]:
        return self.before, self.after

    @property
    def tested(self) -> dict[int, tuple[int, int, int]]:
        """All that the deciding test rests on: each procedure's side, frames and flagged frames."""
        return {
            one.procedure_id: (side, one.frames, one.flagged_frames)
            for side, counts in enumerate(self.sides)
            for one in counts.procedures
        }

    def to_bytes(self) -> bytes:
        return encode([_frozen(counts) for counts in self.sides]).encode()

    @classmethod
    def from_bytes(cls, content: bytes, instrument: Instrument) -> "Sample":
        before, after = (_thawed(side, instrument) for side in json.loads(content))
        return cls(before, after)


def draw(upgrade: Upgrade, instrument: Instrument | None = None) -> Sample:
    """By the procedures' latest counts, or by those of one instrument."""
    old, new = _runs(upgrade)
    before, before_pending = _nearest(upgrade, upgrade.previous, old, instrument, latest=True)
    after, after_pending = _nearest(upgrade, upgrade.version, new, instrument, latest=False)
    if len(used := before.instruments | after.instruments) > 1 and not active.backlog():
        # Nothing is left to analyse again, so those that the newest instrument lacks it always will.
        return draw(upgrade, used[(after.procedures or before.procedures)[-1].instrument])
    missing, fewest = upgrade.sample_size - len(after.procedures), upgrade.method.min_procedures
    ended = all(one.ended_at and one.ended_at <= timezone.now() for one in new)
    reasons = {
        WITHDRAWN: upgrade.withdrawn,
        "Some of its procedures are still being analysed.": before_pending or after_pending,
        f"The new version left these units {missing} short of the sample size.": missing and ended,
        f"{missing} more of the new version's procedures must count.": missing,
        f"At least {fewest} procedures from before it must count, by the same instrument.": len(before.procedures)
        < fewest,
        "Its procedures are being analysed again, by a new instrument.": len(used) > 1,
    }
    return Sample(before, after, next((reason for reason, applies in reasons.items() if applies), ""))


def _runs(upgrade: Upgrade) -> tuple[list[Deployment], list[Deployment]]:
    """Each unit's unbroken time on the old version and on the new, as far as it was spent at the site."""
    firsts = list(upgrade.deployments.all())
    history = Deployment.objects.filter(unit__in=[one.unit_id for one in firsts]).select_related("room")
    history = history.order_by("started_at")
    old: list[Deployment] = []
    new: list[Deployment] = []
    for first in firsts:
        own = [one for one in history if one.unit_id == first.unit_id]
        at = own.index(first)
        old += takewhile(lambda one: one.version_id == upgrade.previous_id, reversed(own[:at]))
        new += takewhile(lambda one: one.version_id == upgrade.version_id, own[at:])
    old, new = ([one for one in run if one.room.site_id == upgrade.site_id] for run in (old, new))
    return old, new


def _nearest(
    upgrade: Upgrade, version: SoftwareVersion, run: list[Deployment], instrument: Instrument | None, *, latest: bool
) -> tuple[Counts, bool]:
    """The counts of the procedures nearest to the change, and whether one among them is yet to be measured."""
    size, own = upgrade.sample_size, Procedure.objects.filter(deployment__in=run)
    by = Q(tallies__instrument=instrument) if instrument else Q(tallies__current=True)
    countable = own.filter(by, exclusion="", tallies__span=upgrade.span, tallies__frames__gt=0)
    since = min((one.started_at for one in run), default=upgrade.at)
    ends = [one.ended_at for one in run if one.ended_at]
    until = max(ends, default=upgrade.at) if len(ends) == len(run) else None
    for edge in countable.order_by("-started_at" if latest else "started_at")[size - 1 : size]:
        assert edge.started_at
        since, until = (edge.started_at, until) if latest else (since, edge.started_at + timedelta(microseconds=1))
    within = _within(upgrade, version, run, since, until)
    counts = counts_of(within, upgrade.span, instrument=instrument.key if instrument else None)
    # Units can start procedures at the same moment, so the window may hold a few too many.
    chosen = counts.procedures[-size:] if latest else counts.procedures[:size]
    return replace(counts, procedures=chosen), str(Exclusion.PENDING.label) in counts.excluded


def _within(
    upgrade: Upgrade, version: SoftwareVersion, run: list[Deployment], since: datetime, until: datetime | None
) -> QuerySet[Procedure]:
    procedures = procedures_of(version, [upgrade.site_id], {one.unit_id for one in run}, since, until)
    return procedures.filter(Q(deployment__in=run) | Q(deployment=None))


def _frozen(counts: Counts) -> dict[str, Any]:
    return {
        "span": counts.span,
        "procedures": [asdict(one) for one in counts.procedures],
        "excluded": counts.excluded,
        "on_time_known": counts.on_time_known,
        "scorer": counts.scorer.key if counts.scorer else None,
    }


def _thawed(side: dict[str, Any], instrument: Instrument) -> Counts:
    span, scorer = Span(side["span"]), Scorer.objects.filter(key=side["scorer"] or "").first()
    procedures = tuple(_procedure(one | {"span": span}) for one in side["procedures"])
    return Counts(span, procedures, side["excluded"], {instrument.key: instrument}, side["on_time_known"], scorer)


def _procedure(values: dict[str, Any]) -> ProcedureCounts:
    events, quality = values["events"], values["quality"]
    bands = quality and {name: tuple(counts) for name, counts in quality["bands"].items()}
    restored: dict[str, Any] = {
        "started_at": datetime.fromisoformat(values["started_at"]),
        "events": events and {float(least_s): count for least_s, count in events.items()},
        "quality": quality and ProcedureQuality(**quality | {"bands": bands}),
    }
    return ProcedureCounts(**values | restored)
