"""What comparisons and reports rest on: a version's procedures that count, and why the others do not."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import FilteredRelation, Q, QuerySet
from django.db.models.functions import Coalesce

from surveillance.analyses.models import EVENT_COLUMNS, Instrument, Span, Tally
from surveillance.intake.models import Exclusion, Procedure
from surveillance.registry.models import Deployment, Site, SoftwareVersion, Unit

OTHER_INSTRUMENT = "Measured with another instrument"
NO_SUCH_SPAN = {Span.WHOLE: "Counted over the withdrawal alone", Span.WITHDRAWAL: "No withdrawal marked"}
COUNTED = ("instrument_id", "frames", "flagged_frames", "boxes", "seconds", "switched_off_frames")


@dataclass(frozen=True)
class ProcedureCounts:
    procedure_id: int
    started_at: datetime
    site_id: int
    unit_id: int
    endoscopist: str
    bowel_prep: int | None
    span: Span
    instrument: str
    frames: int
    """Measured frames."""
    flagged_frames: int
    boxes: int | None
    seconds: float
    events: dict[float, int] | None
    """How many last at least each number of seconds. None where an imported table lacks any class."""
    on_time_known: bool


@dataclass(frozen=True)
class Counts:
    span: Span
    procedures: tuple[ProcedureCounts, ...]
    excluded: dict[str, int]
    instruments: dict[str, Instrument]
    """Those behind `procedures`. Counts from more than one must not be pooled or compared."""
    on_time_known: bool


def counts_for(
    version: SoftwareVersion,
    span: Span | str = Span.WHOLE,
    *,
    sites: Iterable[Site | int] | None = None,
    units: Iterable[Unit | int] | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    instrument: str | None = None,
) -> Counts:
    """Each procedure's latest counts or, given an instrument's key, its counts by that one."""
    span, instruments = Span(span), Instrument.objects.in_bulk()
    chosen = Q(tallies__current=True)
    if instrument is not None:
        chosen = Q(tallies__instrument=next((pk for pk, one in instruments.items() if one.key == instrument), 0))
    scope = _procedures(version, sites, units, since, until)
    rows = scope.annotate(tally=FilteredRelation("tallies", condition=chosen & Q(tallies__span=span))).values(
        *("pk", "exclusion", "started_at", "room__site_id", "deployment__unit_id", "endoscopist", "bowel_prep"),
        *(f"tally__{name}" for name in (*COUNTED, *EVENT_COLUMNS.values())),
    )
    measured = set(Tally.objects.filter(procedure__in=scope, span=span).values_list("procedure_id", flat=True))
    procedures, excluded = [], Counter[str]()
    for row in rows.order_by("started_at", "pk"):
        if row["exclusion"]:
            excluded[str(Exclusion(row["exclusion"]).label)] += 1
        elif row["tally__frames"] is None:
            excluded[OTHER_INSTRUMENT if row["pk"] in measured else NO_SUCH_SPAN[span]] += 1
        elif not row["tally__frames"]:
            excluded[str(Exclusion.NOTHING_MEASURED.label)] += 1
        else:
            procedures.append(_counted(dict(row), span, instruments[row["tally__instrument_id"]]))
    used = {one.instrument for one in procedures}
    return Counts(
        span,
        tuple(procedures),
        dict(excluded.most_common()),
        {one.key: one for one in instruments.values() if one.key in used},
        version.draws_graphics and all(one.on_time_known for one in procedures),
    )


def _procedures(
    version: SoftwareVersion,
    sites: Iterable[Site | int] | None,
    units: Iterable[Unit | int] | None,
    since: datetime | None,
    until: datetime | None,
) -> QuerySet[Procedure]:
    """The version's own, and those of no known version from the rooms where it ran: any of them may be its."""
    deployments = Deployment.objects.filter(version=version)
    if sites is not None:
        deployments = deployments.filter(room__site__in=sites)
    if units is not None:
        deployments = deployments.filter(unit__in=units)
    unplaced = Q(deployment=None, room__in=deployments.values("room"))
    procedures = Procedure.objects.filter(Q(deployment__in=deployments) | unplaced)
    period = Q(when__gte=since) if since else Q()
    period &= Q(when__lt=until) if until else Q()
    return procedures.alias(when=Coalesce("started_at", "received_at")).filter(period)


def _counted(row: dict[str, Any], span: Span, instrument: Instrument) -> ProcedureCounts:
    events = {least_s: row[f"tally__{name}"] for least_s, name in EVENT_COLUMNS.items()}
    return ProcedureCounts(
        procedure_id=row["pk"],
        started_at=row["started_at"],
        site_id=row["room__site_id"],
        unit_id=row["deployment__unit_id"],
        endoscopist=row["endoscopist"],
        bowel_prep=row["bowel_prep"],
        span=span,
        instrument=instrument.key,
        frames=row["tally__frames"],
        flagged_frames=row["tally__flagged_frames"],
        boxes=row["tally__boxes"],
        seconds=row["tally__seconds"],
        events=None if None in events.values() else events,
        on_time_known=row["tally__switched_off_frames"] is not None,
    )
