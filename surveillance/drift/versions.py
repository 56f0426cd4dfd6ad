"""Two software versions, as reports compare them."""

from dataclasses import dataclass, replace
from datetime import datetime

from surveillance.analyses.counts import Counts, ProcedureCounts, counts_for
from surveillance.analyses.models import Instrument, Span
from surveillance.drift.comparing import Arm, Finding, answer
from surveillance.drift.questions import Question, Side
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.stats.comparison import Comparison
from surveillance.stats.groups import Tally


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

    @property
    def question(self) -> Question:
        return Question(Side(self.reference, self.site), Side(self.compared, self.site), self.span, self.instrument)

    def counts_of(
        self, version: SoftwareVersion, since: datetime | None = None, until: datetime | None = None
    ) -> Counts:
        sites, key = [self.site] if self.site else None, self.instrument.key if self.instrument else None
        return counts_for(version, self.span, sites=sites, instrument=key, since=since, until=until)


@dataclass(frozen=True)
class VersionComparison:
    selection: Selection
    """With the instrument that was used, unless no procedure was counted."""
    finding: Finding

    @property
    def arms(self) -> tuple[Arm, Arm]:
        return self.finding.arms

    @property
    def result(self) -> Comparison:
        return self.finding.result


def compare_versions(selection: Selection) -> VersionComparison:
    finding = answer(selection.question)
    return VersionComparison(replace(selection, instrument=finding.instrument), finding)


def tally_of(procedure: ProcedureCounts) -> Tally:
    return procedure.tally
