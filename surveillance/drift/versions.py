"""Two software versions, as reports compare them."""

from dataclasses import dataclass

from surveillance.analyses.models import Instrument, Span
from surveillance.drift.questions import Question, Side
from surveillance.registry.models import Site, SoftwareVersion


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
    def question(self) -> Question:
        return Question(Side(self.reference, self.site), Side(self.compared, self.site), self.span, self.instrument)
