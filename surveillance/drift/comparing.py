"""Two sides, compared on the procedures on record."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.core.exceptions import ValidationError

from surveillance.analyses.counts import Counts, counts_of
from surveillance.analyses.models import Instrument, Span
from surveillance.drift import limits
from surveillance.drift.questions import Question
from surveillance.drift.remembering import remembered
from surveillance.drift.replays import paired_counts
from surveillance.plans.plans import plan_or_default
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.review.checks import allow_for_instrument
from surveillance.stats import wording
from surveillance.stats.assessment import Assessment, assess, assess_pairs
from surveillance.stats.comparison import Comparison, Method, Verdict
from surveillance.stats.detector_error import InstrumentAllowance
from surveillance.stats.groups import Group
from surveillance.stats.paired import PairedComparison

# Two runs of one video differ in length by no more than their recordings' starts and ends.
UNLIKE_LENGTHS = 1.25


@dataclass(frozen=True)
class Arm:
    version: SoftwareVersion | None
    """None where its procedures ran on several."""
    counts: Counts
    group: Group

    @classmethod
    def of(cls, name: str, version: SoftwareVersion | None, counts: Counts) -> "Arm":
        ran = {one.version_id for one in counts.procedures}
        if version is None and len(ran) == 1:
            version = SoftwareVersion.objects.get(pk__in=ran)
        return cls(version, counts, Group(name, tuple(one.tally for one in counts.procedures)))

    @property
    def on_time_known(self) -> bool:
        return self.counts.on_time_known and (self.version is None or self.version.draws_graphics)


@dataclass(frozen=True)
class Finding:
    arms: tuple[Arm, Arm]
    instrument: Instrument | None
    assessment: Assessment
    allowance: InstrumentAllowance | None
    """What our own detector's error does to it. None unless two versions were measured by that detector."""
    verdict: Verdict
    """The test's, unless the allowance makes it inconclusive."""
    summary: str

    @property
    def result(self) -> Comparison:
        """The deciding test alone."""
        return self.assessment.comparison

    @property
    def span(self) -> Span:
        return self.arms[0].counts.span

    @property
    def paired(self) -> bool:
        return isinstance(self.result, PairedComparison)

    @property
    def limits(self) -> list[str]:
        return limits.particular(
            {arm.group.name: arm.on_time_known for arm in self.arms},
            imported=bool(self.instrument and self.instrument.imported),
            checked=bool(self.allowance and any(self.allowance.checks)),
        )

    @property
    def cautions(self) -> list[str]:
        """Beyond those of the test itself."""
        pairs = zip(*(arm.group.tallies for arm in self.arms), strict=True) if self.paired else ()
        lengths = (sorted(tally.frames for tally in pair) for pair in pairs)
        if unlike := sum(longer > UNLIKE_LENGTHS * shorter for shorter, longer in lengths):
            return [f"Pairs whose two runs differ in length by over a quarter: {unlike}. Check that each is one video."]
        return []


def answer(question: Question) -> Finding:
    """At one site, by its plan's significance level and margin."""
    (first, second), names = question.sides, question.names
    key = question.instrument.key if question.instrument else None
    if question.paired:
        counts: Sequence[Counts] = paired_counts(question)
    else:
        counts = [counts_of(side.procedures(), question.span, instrument=key) for side in question.sides]
    arms = Arm.of(names[0], first.version, counts[0]), Arm.of(names[1], second.version, counts[1])
    method = plan_or_default(first.site if first.site == second.site else None).method
    return judge(arms, only_instrument(counts) or question.instrument, method, question.sites, paired=question.paired)


def only_instrument(counts: Sequence[Counts]) -> Instrument | None:
    instruments = list({key: one for side in counts for key, one in side.instruments.items()}.values())
    if len(instruments) > 1:
        raise ValidationError(
            {
                "instrument": f"These procedures were measured by different instruments"
                f" ({'; '.join(map(str, instruments))}), whose counts cannot be compared. Choose one, which leaves out"
                " the procedures that it has not measured, or wait until all have been analysed again."
            }
        )
    return instruments[0] if instruments else None


def judge(
    arms: tuple[Arm, Arm],
    instrument: Instrument | None,
    method: Method,
    sites: Sequence[Site] | None,
    *,
    paired: bool = False,
) -> Finding:
    first, second = arms
    assessment = remembered(assess_pairs if paired else assess, first.group, second.group, method)
    result, allowance = assessment.comparison, None
    if first.version and second.version and first.version != second.version and instrument and not instrument.imported:
        allowance = allow_for_instrument(result, first.version, second.version, instrument, sites=sites)
    if allowance and allowance.could_explain:
        means = " against ".join(wording.figure(group.mean_fpd_percent, unit="%") for group in result.groups[::-1])
        summary = (
            f"These procedures settle nothing between {second.group.name} and {first.group.name}: {means} of frames"
            " were flagged, but the error found in our own detector could change that finding."
        )
        return Finding(arms, instrument, assessment, allowance, allowance.verdict, summary)
    return Finding(arms, instrument, assessment, allowance, result.verdict, wording.sentence(result))
