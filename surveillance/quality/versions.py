"""Quality, and FPD by quality, for each software version. The database adds it up."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from django.db.models import Avg, Count, F, FloatField, Q, QuerySet
from django.db.models.functions import Cast, NullIf
from django.http import FileResponse

from inference.quality.summary import BANDS
from surveillance.analyses import active
from surveillance.analyses.counts import with_tally
from surveillance.analyses.models import Instrument, Scorer, Span
from surveillance.intake.models import Procedure
from surveillance.pages.exports import export_table
from surveillance.registry.models import SoftwareVersion


@dataclass(frozen=True)
class VersionQuality:
    """Means over the procedures that count and have scores; for a band, over those with any frame in it."""

    version_id: int
    version: str
    span: str
    instrument: str
    scorer: str
    procedures: int
    objective: float | None
    cleansing: float | None
    adequate_percent: float | None
    fpd_percent: float | None
    adequate_fpd_percent: float | None
    poor_fpd_percent: float | None
    fair_fpd_percent: float | None
    good_fpd_percent: float | None


def scorer_in_use() -> Scorer | None:
    """None until it has scored something."""
    return Scorer.objects.filter(key=active.scorer_key()).first()


def by_version(procedures: QuerySet[Procedure], span: Span, scorer: Scorer | None) -> list[VersionQuality]:
    """A row for each version and detector, since the counts of two detectors are never pooled."""
    if scorer is None:
        return []
    means = {
        "objective": Avg("quality__objective"),
        "cleansing": Avg("quality__cleansing"),
        "adequate_percent": _mean_percent("quality__adequate_frames", "quality__scored_frames"),
        "fpd_percent": _mean_percent("tally__flagged_frames", "tally__frames"),
        **{
            f"{kind}_fpd_percent": _mean_percent(f"quality__{kind}_flagged_frames", f"quality__{kind}_frames")
            for kind in ("adequate", *BANDS)
        },
    }
    joined = with_tally(procedures.filter(exclusion=""), span, Q(tallies__current=True), scorer)
    groups = joined.filter(quality__scored_frames__gt=0).order_by()
    rows: list[Any] = list(
        groups.values(version_id=F("deployment__version"), made_by=F("tally__instrument")).annotate(
            procedures=Count("pk"), **means
        )
    )
    versions = SoftwareVersion.objects.select_related("product").in_bulk({row["version_id"] for row in rows})
    instruments = Instrument.objects.in_bulk({row["made_by"] for row in rows})
    found = []
    for row in sorted(
        rows, key=lambda row: (versions[row["version_id"]].product_id, row["version_id"], row["made_by"])
    ):
        version, instrument = str(versions[row["version_id"]]), instruments[row.pop("made_by")].name
        found.append(VersionQuality(version=version, instrument=instrument, span=span.value, scorer=scorer.name, **row))
    return found


def export(rows: list[VersionQuality], scorer: Scorer | None, suffix: str) -> FileResponse:
    header = [*(field.name for field in fields(VersionQuality)), "scorer_validation"]
    return export_table(
        "quality", suffix, header, ([*asdict(row).values(), scorer and scorer.validation] for row in rows)
    )


def _mean_percent(part: str, whole: str) -> Avg:
    return Avg(100 * Cast(part, FloatField()) / NullIf(whole, 0), output_field=FloatField())
