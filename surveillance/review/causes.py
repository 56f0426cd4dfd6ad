"""Why a version fires, from finished cause reviews. None always means that nothing has been reviewed."""

from collections import Counter
from datetime import datetime

from django.db.models import Max, QuerySet

from surveillance.analyses.models import Span
from surveillance.intake.models import Procedure
from surveillance.registry.models import SoftwareVersion
from surveillance.review import evidence
from surveillance.review.choices import Kind
from surveillance.review.evidence import Sites
from surveillance.review.models import Drawn
from surveillance.stats.causes import LESION, CauseChanges, CauseTable, ReviewedProcedure, find_changes, tabulate

Side = tuple[str, QuerySet[Drawn]]
Tabulated = tuple[CauseTable, list[ReviewedProcedure]]


def causes_of(
    version: SoftwareVersion, *, sites: Sites = None, since: datetime | None = None, until: datetime | None = None
) -> CauseTable | None:
    tables = tabulated((str(version), evidence.of_version(Kind.CAUSES, version, sites, since, until)))
    return tables[0][0] if tables else None


def cause_changes(
    reference: SoftwareVersion,
    compared: SoftwareVersion,
    *,
    sites: Sites = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> CauseChanges | None:
    sites = None if sites is None else list(sites)
    sides = ((str(one), evidence.of_version(Kind.CAUSES, one, sites, since, until)) for one in (reference, compared))
    return _changes(*sides)


def changes_between(
    before: QuerySet[Procedure], after: QuerySet[Procedure], names: tuple[str, str] = ("before", "after")
) -> CauseChanges | None:
    """For any two sets of procedures, such as those of a baseline and those since an alert."""
    return _changes((names[0], evidence.among(Kind.CAUSES, before)), (names[1], evidence.among(Kind.CAUSES, after)))


def compare(first: Tabulated, second: Tabulated) -> CauseChanges:
    return find_changes((first[0], second[0]), first[1], second[1])


def _changes(first: Side, second: Side) -> CauseChanges | None:
    tables = tabulated(first, second)
    return compare(*tables) if len(tables) == 2 else None


def tabulated(*sides: Side) -> list[Tabulated]:
    """Over the instrument and span most recently reviewed on every side: events of different ones are not alike.

    A side none of whose procedures counts any more gives no table.
    """
    grounds = ("sample__instrument", "sample__span")
    newest = [
        {
            (instrument, span): last
            for instrument, span, last in drawn.values_list(*grounds).annotate(last=Max("sample"))
        }
        for _, drawn in sides
    ]
    shared = [ground for side in newest[:1] for ground in side if all(ground in other for other in newest)]
    if not shared:
        return []
    instrument, span = max(shared, key=newest[0].__getitem__)
    tables = []
    for name, drawn in sides:
        findings = evidence.findings_in(drawn.filter(sample__instrument=instrument, sample__span=span))
        procedures = [
            ReviewedProcedure(one.seconds / 60, one.chances[True], Counter(item.result for item in one.items.values()))
            for one in findings
            if one.counts
        ]
        if not procedures:
            continue
        lesions = sum(LESION in (*item.originals, item.result) for one in findings for item in one.items.values())
        table = tabulate(
            name, str(Span(span).label), procedures, lesions=lesions, agreement=evidence.agreement_in(findings)
        )
        tables.append((table, procedures))
    return tables
