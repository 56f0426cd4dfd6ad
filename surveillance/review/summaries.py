"""What all finished samples together say of a version, or of two."""

from dataclasses import dataclass

from django.core.exceptions import ValidationError

from surveillance.accounts.models import User
from surveillance.analyses.models import Instrument
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.review import causes, checks, evidence
from surveillance.review.choices import Kind
from surveillance.stats.causes import CauseChanges, CauseTable
from surveillance.stats.detector_error import DetectorCheck


@dataclass(frozen=True)
class InstrumentCheck:
    instrument: Instrument
    check: DetectorCheck


@dataclass(frozen=True)
class Summary:
    tables: list[CauseTable]
    changes: CauseChanges | None
    checks: list[InstrumentCheck]
    """For each instrument that was checked on either version."""


def summarize(
    user: User, version: SoftwareVersion, compared: SoftwareVersion | None = None, site: Site | None = None
) -> Summary:
    if version == compared:
        raise ValidationError({"compared": "Choose two different versions."})
    sites = user.site_ids_for(site)
    versions = [version, compared] if compared else [version]
    changes = causes.cause_changes(version, compared, sites=sites) if compared else None
    tables = changes.tables if changes else (causes.causes_of(one, sites=sites) for one in versions)
    found = []
    for one in versions:
        checked = evidence.of_version(Kind.FRAMES, one, sites).values("sample__instrument")
        for instrument in Instrument.objects.filter(pk__in=checked):
            if check := checks.check_of(one, instrument, sites=sites):
                found.append(InstrumentCheck(instrument, check))
    return Summary(list(filter(None, tables)), changes, found)
