"""What comparisons, monitors and reports rest on: the procedures that count, and why the others do not."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from statistics import fmean
from typing import Any

from django.db.models import Case, Exists, FilteredRelation, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce

from inference.quality.summary import BANDS
from surveillance.analyses import active
from surveillance.analyses.models import EVENT_COLUMNS, Instrument, Scorer, Span, Tally
from surveillance.intake.models import Exclusion, Procedure
from surveillance.registry.models import Deployment, Site, SoftwareVersion, Unit
from surveillance.stats import groups

OTHER_INSTRUMENT = "Measured with another instrument"
NO_SUCH_SPAN = {Span.WHOLE: "Counted over the withdrawal alone", Span.WITHDRAWAL: "No withdrawal marked"}
FACTS = (
    "pk",
    "exclusion",
    "doubt",
    "started_at",
    "received_at",
    "room_id",
    "room__site_id",
    "endoscopist",
    "bowel_prep",
)
RAN = ("deployment_id", "deployment__unit_id", "deployment__version_id", "replay_version_id")
COUNTED = ("instrument_id", "analysis_id", "frames", "flagged_frames", "boxes", "seconds", "switched_off_frames")
SCORED = ("objective", "cleansing", "scored_frames", "adequate_frames", "adequate_flagged_frames")
BAND_COLUMNS = {band: (f"quality__{band}_frames", f"quality__{band}_flagged_frames") for band in BANDS}


@dataclass(frozen=True)
class ProcedureQuality:
    objective: float
    cleansing: float | None
    scored_frames: int
    adequate_frames: int
    adequate_flagged_frames: int
    bands: dict[str, tuple[int, int]]
    """The frames and the flagged frames in each of `BANDS`."""

    @property
    def adequate_share(self) -> float:
        return self.adequate_frames / self.scored_frames

    @property
    def covariates(self) -> tuple[float, ...] | None:
        return None if self.cleansing is None else (self.objective, self.cleansing)


@dataclass(frozen=True)
class ProcedureCounts:
    procedure_id: int
    started_at: datetime
    """For a replay whose time is unknown, when it arrived."""
    site_id: int
    room_id: int
    unit_id: int | None
    """None for a replay, as is its deployment."""
    version_id: int
    deployment_id: int | None
    endoscopist: str
    bowel_prep: int | None
    span: Span
    instrument: str
    analysis_id: int | None
    frames: int
    """Measured frames."""
    flagged_frames: int
    boxes: int | None
    seconds: float
    events: dict[float, int] | None
    """How many last at least each number of seconds. None where an imported table lacks any class."""
    on_time_known: bool
    quality: ProcedureQuality | None

    @property
    def tally(self) -> groups.Tally:
        """As the statistics take it."""
        return groups.Tally(
            self.frames,
            self.flagged_frames,
            self.seconds,
            self.boxes,
            tuple(self.events.values()) if self.events else None,
            site=str(self.site_id),
            endoscopist=self.endoscopist or None,
            bowel_prep=self.bowel_prep,
            quality=self.quality.covariates if self.quality else None,
        )


@dataclass(frozen=True)
class Counts:
    span: Span
    procedures: tuple[ProcedureCounts, ...]
    excluded: dict[str, int]
    instruments: dict[str, Instrument]
    """Those behind `procedures`. Counts from more than one must not be pooled or compared."""
    on_time_known: bool
    scorer: Scorer | None
    """The one behind every procedure's `quality`. None where none has any."""


@dataclass(frozen=True)
class QualityRow:
    """FPD over one kind of frame. The mean is over the procedures that have any frame of that kind."""

    label: str
    procedures: int
    frames: int
    flagged_frames: int
    mean_fpd_percent: float | None


def counts_of(
    procedures: QuerySet[Procedure],
    span: Span | str = Span.WHOLE,
    *,
    instrument: str | None = None,
    scorer: str | None = None,
    despite: Collection[str] = (),
) -> Counts:
    """In time order, each procedure's latest counts or, given an instrument's key, its counts by that one.

    Quality is by the active scorer alone, or by the one whose key is given. Procedures that are excluded for a reason
    in `despite` count all the same, if their time and version are known.
    """
    span, instruments = Span(span), Instrument.objects.in_bulk()
    scored_by = Scorer.objects.filter(key=scorer or active.scorer_key()).first()
    chosen = Q(tallies__current=True)
    if instrument is not None:
        chosen = Q(tallies__instrument=next((pk for pk, one in instruments.items() if one.key == instrument), 0))
    counted, excluded = [], Counter[str]()
    for row in _rows(procedures, span, chosen, scored_by):
        if reason := _why_not(row, span, despite):
            excluded[reason] += 1
        else:
            counted.append(_counted(row, span, instruments[row["tally__instrument_id"]]))
    used = {one.instrument for one in counted}
    return Counts(
        span,
        tuple(counted),
        dict(excluded.most_common()),
        {one.key: one for one in instruments.values() if one.key in used},
        all(one.on_time_known for one in counted),
        scored_by if any(one.quality for one in counted) else None,
    )


def counts_for(
    version: SoftwareVersion,
    span: Span | str = Span.WHOLE,
    *,
    sites: Iterable[Site | int] | None = None,
    units: Iterable[Unit | int] | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    instrument: str | None = None,
    scorer: str | None = None,
) -> Counts:
    """`counts_of` a version's procedures."""
    counts = counts_of(procedures_of(version, sites, units, since, until), span, instrument=instrument, scorer=scorer)
    return replace(counts, on_time_known=version.draws_graphics and counts.on_time_known)


def procedures_of(
    version: SoftwareVersion,
    sites: Iterable[Site | int] | None = None,
    units: Iterable[Unit | int] | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> QuerySet[Procedure]:
    """The version's own, and those of no known version from the rooms where it ran: any of them may be its."""
    deployments = Deployment.objects.filter(version=version)
    if sites is not None:
        deployments = deployments.filter(room__site__in=sites)
    if units is not None:
        deployments = deployments.filter(unit__in=units)
    unplaced = Q(deployment=None, replay_of=None, room__in=deployments.values("room"))
    procedures = Procedure.objects.filter(Q(deployment__in=deployments) | unplaced)
    period = Q(when__gte=since) if since else Q()
    period &= Q(when__lt=until) if until else Q()
    return procedures.alias(when=Coalesce("started_at", "received_at")).filter(period)


def with_tally(procedures: QuerySet[Procedure], span: Span, chosen: Q, scorer: Scorer | None) -> QuerySet[Any]:
    """Each joined to its one `chosen` tally of the span, as `tally`, and to that one's `quality` by the scorer."""
    by_scorer = Q(tally__qualities__scorer=scorer.pk if scorer else 0)
    joined = procedures.annotate(tally=FilteredRelation("tallies", condition=chosen & Q(tallies__span=span)))
    return joined.annotate(quality=FilteredRelation("tally__qualities", condition=by_scorer))


def fpd_by_quality(procedures: Iterable[ProcedureCounts]) -> list[QualityRow]:
    """Over those that have a quality, so that every row is about the same procedures. Empty where none has."""
    scored = [(one, one.quality) for one in procedures if one.quality]
    kinds = {
        "All frames": [(one.frames, one.flagged_frames) for one, _ in scored],
        "Adequate frames": [(quality.adequate_frames, quality.adequate_flagged_frames) for _, quality in scored],
        **{f"{band.capitalize()} quality": [quality.bands[band] for _, quality in scored] for band in BANDS},
    }
    return [_quality_row(label, counts) for label, counts in kinds.items() if scored]


def _quality_row(label: str, counts: Sequence[tuple[int, int]]) -> QualityRow:
    percents = [100 * flagged / frames for frames, flagged in counts if frames]
    frames, flagged = map(sum, zip(*counts, strict=True))
    return QualityRow(label, len(percents), frames, flagged, fmean(percents) if percents else None)


def _rows(procedures: QuerySet[Procedure], span: Span, chosen: Q, scorer: Scorer | None) -> Iterable[dict[str, Any]]:
    by_another = Exists(Tally.objects.filter(procedure=OuterRef("pk"), span=span))
    # Through the keys, so that the caller's own joins, slices and prefetches change nothing here.
    keys = procedures.values("pk")
    # DISTINCT keeps it one table to PostgreSQL, which past eight would join every procedure before it picks these.
    keys = keys if keys.query.is_sliced else keys.order_by().distinct()
    joined = with_tally(Procedure.objects.filter(pk__in=keys), span, chosen, scorer)
    joined = joined.annotate(by_another=Case(When(tally__frames=None, then=by_another)))
    rows: Iterable[dict[str, Any]] = joined.order_by("started_at", "pk").values(
        *(*FACTS, *RAN, "by_another"),
        *(f"tally__{name}" for name in (*COUNTED, *EVENT_COLUMNS.values())),
        *(f"quality__{name}" for name in SCORED),
        *(name for names in BAND_COLUMNS.values() for name in names),
    )
    return rows


def _why_not(row: dict[str, Any], span: Span, despite: Collection[str]) -> str:
    placed = row["replay_version_id"] or (row["deployment_id"] and not row["doubt"])
    if row["exclusion"] and not (row["exclusion"] in despite and placed):
        return str(Exclusion(row["exclusion"]).label)
    if row["tally__frames"] is None:
        if row["by_another"]:
            return OTHER_INSTRUMENT
        return str(Exclusion(row["exclusion"]).label) if row["exclusion"] else NO_SUCH_SPAN[span]
    return "" if row["tally__frames"] else str(Exclusion.NOTHING_MEASURED.label)


def _counted(row: dict[str, Any], span: Span, instrument: Instrument) -> ProcedureCounts:
    events = {least_s: row[f"tally__{name}"] for least_s, name in EVENT_COLUMNS.items()}
    return ProcedureCounts(
        procedure_id=row["pk"],
        started_at=row["started_at"] or row["received_at"],
        site_id=row["room__site_id"],
        room_id=row["room_id"],
        unit_id=row["deployment__unit_id"],
        version_id=row["deployment__version_id"] or row["replay_version_id"],
        deployment_id=row["deployment_id"],
        endoscopist=row["endoscopist"],
        bowel_prep=row["bowel_prep"],
        span=span,
        instrument=instrument.key,
        analysis_id=row["tally__analysis_id"],
        frames=row["tally__frames"],
        flagged_frames=row["tally__flagged_frames"],
        boxes=row["tally__boxes"],
        seconds=row["tally__seconds"],
        events=None if None in events.values() else events,
        on_time_known=row["tally__switched_off_frames"] is not None,
        quality=_quality(row) if row["quality__scored_frames"] else None,
    )


def _quality(row: dict[str, Any]) -> ProcedureQuality:
    return ProcedureQuality(
        objective=row["quality__objective"],
        cleansing=row["quality__cleansing"],
        scored_frames=row["quality__scored_frames"],
        adequate_frames=row["quality__adequate_frames"],
        adequate_flagged_frames=row["quality__adequate_flagged_frames"],
        bands={band: (row[frames], row[flagged]) for band, (frames, flagged) in BAND_COLUMNS.items()},
    )
