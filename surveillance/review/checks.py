"""How well our own detector reads a version's markers here, from finished detector checks."""

from dataclasses import dataclass

from django.db.models import QuerySet

from surveillance.analyses.models import Instrument
from surveillance.registry.models import SoftwareVersion
from surveillance.review import evidence
from surveillance.review.choices import BOX, Kind
from surveillance.review.evidence import Sites
from surveillance.review.models import Drawn
from surveillance.stats.comparison import Comparison
from surveillance.stats.detector_error import (
    CheckedFrame,
    DetectorCheck,
    InstrumentAllowance,
    allow_for_error,
    check_detector,
)


@dataclass(frozen=True)
class ReviewedFrame:
    procedure_id: int
    analysis_id: int
    version_id: int
    frame: int
    has_box: bool
    weight: float
    """How many frames it stands for."""


def check_of(version: SoftwareVersion, instrument: Instrument | None, *, sites: Sites = None) -> DetectorCheck | None:
    """None: this instrument has not been checked on this version at any of these sites."""
    if instrument is None:
        return None
    return check_in(
        str(version), evidence.of_version(Kind.FRAMES, version, sites).filter(sample__instrument=instrument)
    )


def check_in(name: str, drawn: QuerySet[Drawn]) -> DetectorCheck | None:
    """A lesion found since takes no procedure out: a box is a box, whatever it marks."""
    findings = [one for one in evidence.findings_in(drawn) if one.items]
    frames = [
        CheckedFrame(one.procedure_id, item.flagged, item.result == BOX, 1 / one.chances[item.flagged])
        for one in findings
        for item in one.items.values()
    ]
    if not frames:
        return None
    sites = sorted({one.site for one in findings})
    return check_detector(name, frames, sites=sites, agreement=evidence.agreement_in(findings))


def allow_for_instrument(
    comparison: Comparison,
    reference: SoftwareVersion,
    compared: SoftwareVersion,
    instrument: Instrument | None,
    *,
    sites: Sites = None,
) -> InstrumentAllowance:
    sites = None if sites is None else list(sites)
    return allow_for_error(comparison, *(check_of(one, instrument, sites=sites) for one in (reference, compared)))


def reviewed_frames() -> list[ReviewedFrame]:
    """Those whose video is still kept. What a frame shows holds for any model, so models can be compared on them."""
    findings = evidence.findings_in(evidence.finished(Kind.FRAMES).filter(analysis__video__erased_at=None))
    return [
        ReviewedFrame(
            one.procedure_id,
            one.analysis_id,
            one.version_id,
            item.frame,
            item.result == BOX,
            1 / one.chances[item.flagged],
        )
        for one in findings
        for item in one.items.values()
    ]
