"""Our own detector's error, from a reviewed sample of its flagged and unflagged frames, and what that could explain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from surveillance.stats.causes import Agreement
from surveillance.stats.comparison import Comparison, Verdict
from surveillance.stats.validation.proportions import clustered_wilson
from surveillance.stats.wording import figure


class CheckedFrame(NamedTuple):
    procedure: int
    flagged: bool
    has_box: bool
    weight: float
    """How many frames it stands for."""


@dataclass(frozen=True)
class Percent:
    """With its 95% interval."""

    percent: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.percent:.2f}% ({self.low:.2f} to {self.high:.2f})"


@dataclass(frozen=True)
class DetectorCheck:
    """None is a measure on which no reviewed frame bears."""

    name: str
    sensitivity: Percent | None
    specificity: Percent | None
    boxed_if_flagged: Percent | None
    boxed_if_unflagged: Percent | None
    frames: int
    flagged_frames: int
    unflagged_frames: int
    procedures: int
    false_frames: int
    missed_frames: int
    sites: tuple[str, ...]
    agreement: Agreement | None
    summary: str


@dataclass(frozen=True)
class InstrumentAllowance:
    """`verdict` is the comparison's, unless the detector's error could explain its difference or hide one."""

    verdict: Verdict
    could_explain: bool
    checks: tuple[DetectorCheck | None, DetectorCheck | None]
    corrected_ratio: float | None
    corrected_ratio_ci: tuple[float, float] | None
    summary: str


def check_detector(
    name: str, frames: Sequence[CheckedFrame], *, sites: Sequence[str] = (), agreement: Agreement | None = None
) -> DetectorCheck:
    """Flagged frames are drawn far more often than they occur, so each kind is first weighted back to its true number
    (Begg and Greenes 1983). An interval takes both kinds at the ends of theirs."""
    flagged, clear = ([frame for frame in frames if frame.flagged == kind] for kind in (True, False))
    right, missed = _boxed(flagged), _boxed(clear)
    positives, negatives = (sum(frame.weight for frame in kind) for kind in (flagged, clear))
    hits, misses = right or Percent(0, 0, 0), missed or Percent(0, 0, 0)
    sensitivity = _share(_times(hits, positives), _times(misses, negatives))
    specificity = _share(_times(_rest(misses), negatives), _times(_rest(hits), positives))
    procedures = len({frame.procedure for frame in frames})
    summary = (
        f"On {len(frames):,} reviewed frames of {name}, from {procedures:,} procedure{'s' * (procedures != 1)}, the"
        f" detector's sensitivity is {sensitivity or 'not defined'} and its specificity {specificity or 'not defined'},"
        " weighted for the sampling, with 95% intervals."
    )
    return DetectorCheck(
        name=name,
        sensitivity=sensitivity,
        specificity=specificity,
        boxed_if_flagged=right,
        boxed_if_unflagged=missed,
        frames=len(frames),
        flagged_frames=len(flagged),
        unflagged_frames=len(clear),
        procedures=procedures,
        false_frames=sum(not frame.has_box for frame in flagged),
        missed_frames=sum(frame.has_box for frame in clear),
        sites=tuple(sites),
        agreement=agreement,
        summary=summary,
    )


def true_fpd(measured_percent: float, check: DetectorCheck | None) -> Percent:
    """The FPD that a faultless detector would have measured. Unchecked, the measurement is all that there is."""
    if check is None:
        return Percent(measured_percent, measured_percent, measured_percent)
    right = _times(check.boxed_if_flagged or Percent(100, 0, 100), measured_percent / 100)
    missed = _times(check.boxed_if_unflagged or Percent(0, 0, 100), 1 - measured_percent / 100)
    return Percent(right.percent + missed.percent, right.low + missed.low, right.high + missed.high)


def allow_for_error(
    comparison: Comparison, first: DetectorCheck | None, second: DetectorCheck | None
) -> InstrumentAllowance:
    checks, verdict = (first, second), comparison.verdict
    unchecked = [group.name for group, check in zip(comparison.groups, checks, strict=True) if check is None]
    caveat = f"The detector has not been checked here on {' or '.join(unchecked)}, so its error there is unknown."
    measured = [group.mean_fpd_percent for group in comparison.groups]
    if not any(checks) or measured[0] is None or measured[1] is None:
        summary = caveat if unchecked else "There is no difference to set against the detector's own error."
        return InstrumentAllowance(verdict, False, checks, None, None, summary)
    before, after = true_fpd(measured[0], first), true_fpd(measured[1], second)
    ratio = after.percent / before.percent if before.percent else None
    ends = (after.low / before.high, after.high / before.low) if before.low else None
    explained = _could_explain(comparison, before, after, ratio)
    ranges = " and ".join(f"{figure(side.low)} to {figure(side.high, unit='%')}" for side in (before, after))
    sentences = [f"Allowing for the detector's own error, the two mean FPDs are {ranges}."]
    if explained:
        effect = "hide a rise beyond the margin" if verdict == Verdict.WITHIN_MARGIN else "explain the difference"
        sentences.append(f"That error could {effect}, so the comparison is inconclusive.")
        sentences.append("Check more frames, or teach the detector its mistakes.")
    elif verdict in (Verdict.WORSE, Verdict.LOWER):
        sentences.append(f"{'The error that is known' if unchecked else 'That error'} cannot explain the difference.")
    summary = " ".join(sentences + [caveat] * bool(unchecked))
    return InstrumentAllowance(Verdict.INCONCLUSIVE if explained else verdict, explained, checks, ratio, ends, summary)


def _could_explain(comparison: Comparison, before: Percent, after: Percent, ratio: float | None) -> bool:
    """Either the two true FPDs could be equal, or the errors found move the ratio's interval across its threshold."""
    low, high = comparison.ratio_ci or (1, 1)
    shift = ratio / comparison.ratio if ratio is not None and comparison.ratio else 1
    match comparison.verdict:
        case Verdict.WORSE:
            return after.low <= before.high or low * shift <= 1 < low
        case Verdict.LOWER:
            return before.low <= after.high or high < 1 <= high * shift
        case Verdict.WITHIN_MARGIN:
            return ratio is None or high * shift >= comparison.method.margin
    return False


def _boxed(frames: Sequence[CheckedFrame]) -> Percent | None:
    """Frames are drawn one by one, so they count as independent until errors show themselves bunched in procedures."""
    boxed = [frame.has_box for frame in frames]
    procedures = [frame.procedure for frame in frames] if len(set(boxed)) > 1 else None
    share = clustered_wilson(boxed, procedures, weights=[frame.weight for frame in frames])
    return _times(Percent(share.value, share.low, share.high), 100) if share else None


def _times(value: Percent, factor: float) -> Percent:
    return Percent(value.percent * factor, value.low * factor, value.high * factor)


def _rest(value: Percent) -> Percent:
    return Percent(100 - value.percent, 100 - value.high, 100 - value.low)


def _share(part: Percent, other: Percent) -> Percent | None:
    if not part.percent + other.percent:
        return None
    pairs = ((part.percent, other.percent), (part.low, other.high), (part.high, other.low))
    return Percent(*(100 * top / (top + rest) if top else 0.0 for top, rest in pairs))
