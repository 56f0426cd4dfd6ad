"""Two software versions, compared on the procedures on record."""

from dataclasses import dataclass, replace
from datetime import datetime

from django.core.exceptions import ValidationError

from inference.events import DURATION_CLASSES_S
from surveillance.analyses.counts import Counts, ProcedureCounts, counts_for
from surveillance.analyses.models import Instrument, Span
from surveillance.drift import limits
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.stats.comparison import Comparison, compare
from surveillance.stats.groups import Group, Tally


@dataclass(frozen=True)
class Selection:
    """What to compare. Both sides always share the span and the instrument."""

    reference: SoftwareVersion
    compared: SoftwareVersion
    span: Span = Span.WHOLE
    site: Site | None = None
    """None: every site."""
    instrument: Instrument | None = None
    """None: the one that made the procedures' latest counts."""

    @property
    def versions(self) -> tuple[SoftwareVersion, SoftwareVersion]:
        return self.reference, self.compared

    def counts_of(
        self, version: SoftwareVersion, since: datetime | None = None, until: datetime | None = None
    ) -> Counts:
        sites, key = [self.site] if self.site else None, self.instrument.key if self.instrument else None
        return counts_for(version, self.span, sites=sites, instrument=key, since=since, until=until)


@dataclass(frozen=True)
class Arm:
    version: SoftwareVersion
    counts: Counts
    group: Group


@dataclass(frozen=True)
class VersionComparison:
    selection: Selection
    """With the instrument that was used, unless no procedure was counted."""
    arms: tuple[Arm, Arm]
    result: Comparison

    @property
    def limits(self) -> list[str]:
        instrument = self.selection.instrument
        on_time_known = {arm.group.name: arm.counts.on_time_known for arm in self.arms}
        return limits.particular(on_time_known, imported=bool(instrument and instrument.imported))


def compare_versions(selection: Selection) -> VersionComparison:
    if selection.reference == selection.compared:
        raise ValidationError({"compared": "Choose two different versions."})
    first, second = (_arm(selection, version) for version in selection.versions)
    instruments = list((first.counts.instruments | second.counts.instruments).values())
    if len(instruments) > 1:
        raise ValidationError(
            {
                "instrument": f"These procedures were measured by different instruments"
                f" ({'; '.join(map(str, instruments))}), whose counts cannot be compared. Choose one, which leaves out"
                " the procedures that it has not measured, or wait until all have been analysed again."
            }
        )
    if instruments:
        selection = replace(selection, instrument=instruments[0])
    return VersionComparison(selection, (first, second), compare(first.group, second.group))


def tally_of(procedure: ProcedureCounts) -> Tally:
    events = tuple(procedure.events[least_s] for least_s in DURATION_CLASSES_S) if procedure.events else None
    return Tally(procedure.frames, procedure.flagged_frames, procedure.seconds, procedure.boxes, events)


def _arm(selection: Selection, version: SoftwareVersion) -> Arm:
    counts = selection.counts_of(version)
    name = str(version)
    if str(selection.reference) == str(selection.compared):
        name += f" ({version.product.vendor})"
    return Arm(version, counts, Group(name, tuple(map(tally_of, counts.procedures))))
