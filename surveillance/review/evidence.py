"""What finished samples found in a set of procedures, pooled so that no event or frame counts twice."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from surveillance.intake.models import Procedure
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.review.choices import Kind
from surveillance.review.models import Drawn, Item, Sample, Stage
from surveillance.stats.causes import Agreement, agreement_of

Sites = Iterable[Site | int] | None


class Reviewed(NamedTuple):
    frame: int
    flagged: bool
    originals: list[str]
    result: str


@dataclass
class Findings:
    """In one procedure."""

    procedure_id: int
    version_id: int
    analysis_id: int
    site: str
    counts: bool
    seconds: float
    chances: dict[bool, float] = field(default_factory=lambda: {True: 0.0, False: 0.0})
    """Of a flagged and of an unflagged item being in any of the samples."""
    items: dict[tuple[int | None, int], Reviewed] = field(default_factory=dict)


def finished(kind: Kind) -> QuerySet[Drawn]:
    """A procedure that a corrected deployment has since moved to another version speaks for neither."""
    left_out = Sample.left_out.through.objects.filter(sample=OuterRef("sample"), procedure=OuterRef("procedure"))
    drawn = Drawn.objects.filter(sample__kind=kind, sample__stage=Stage.FINISHED)
    return drawn.filter(~Exists(left_out), procedure__deployment__version=F("version"))


def of_version(
    kind: Kind, version: SoftwareVersion, sites: Sites, since: datetime | None = None, until: datetime | None = None
) -> QuerySet[Drawn]:
    chosen = Q(version=version) & (Q() if sites is None else Q(procedure__room__site__in=sites))
    chosen &= Q(procedure__started_at__gte=since) if since else Q()
    chosen &= Q(procedure__started_at__lt=until) if until else Q()
    return finished(kind).filter(chosen)


def among(kind: Kind, procedures: QuerySet[Procedure]) -> QuerySet[Drawn]:
    return finished(kind).filter(procedure__in=procedures.values("pk"))


def findings_in(drawn: QuerySet[Drawn]) -> list[Findings]:
    """Where two samples reviewed the same item, the later one's result stands."""
    by_procedure: dict[int, Findings] = {}
    by_row: dict[int, Findings] = {}
    rows = drawn.order_by("-sample_id", "id").values_list(
        *("pk", "procedure_id", "version_id", "analysis_id", "procedure__room__site__name", "procedure__exclusion"),
        *("seconds", "flagged_chance", "unflagged_chance"),
    )
    for pk, procedure, version, analysis, site, exclusion, seconds, *chances in rows:
        found = by_procedure.setdefault(procedure, Findings(procedure, version, analysis, site, not exclusion, seconds))
        if (found.analysis_id, found.seconds) == (analysis, seconds):  # Or else the earlier draw was from other frames.
            by_row[pk] = found
            for flagged, chance in zip((True, False), chances, strict=True):
                found.chances[flagged] += chance * (1 - found.chances[flagged])
    items = Item.objects.filter(drawn__in=drawn.values("pk")).order_by("id")
    for pk, event, *values in items.values_list("drawn_id", "event_id", *Reviewed._fields):
        if pk in by_row:
            reviewed = Reviewed._make(values)
            by_row[pk].items[event, reviewed.frame] = reviewed
    return list(by_procedure.values())


def agreement_in(findings: list[Findings]) -> Agreement | None:
    pairs = [(item.originals, found.procedure_id) for found in findings for item in found.items.values()]
    return agreement_of([originals for originals, _ in pairs], [procedure for _, procedure in pairs])
