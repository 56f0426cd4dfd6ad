"""An interval for the ratio of two mean FPDs."""

import math
import statistics

import scipy

from surveillance.stats.groups import Group


def ratio_interval(first: Group, second: Group, confidence: float) -> tuple[float, float] | None:
    """The delta method on the log of second ÷ first, with Welch and Satterthwaite's degrees of freedom.

    None where a side has under two procedures or no flagged frame: the data then say nothing of its spread.
    """
    sides = (first, second)
    if any(len(side.tallies) < 2 or not side.fpd_percents[-1] for side in sides):
        return None
    variances = [_variance_of_log_mean(side) for side in sides]
    freedom = sum(variances) ** 2 / sum(v**2 / (len(s.tallies) - 1) for v, s in zip(variances, sides, strict=True))
    reach = float(scipy.special.stdtrit(freedom, (1 + confidence) / 2)) * math.sqrt(sum(variances))
    ratio = statistics.fmean(second.fpd_percents) / statistics.fmean(first.fpd_percents)
    return ratio / math.exp(reach), ratio * math.exp(reach)


def _variance_of_log_mean(side: Group) -> float:
    """Never less than the error of counting alone, so that tied procedures do not give an interval of no width."""
    fpds = side.fpd_percents
    between_procedures = statistics.variance(fpds) / statistics.fmean(fpds) ** 2 / len(fpds)
    # A small sample of skewed counts understates this. The factor removes the first-order bias for gamma rates.
    between_procedures *= 1 + between_procedures
    return max(between_procedures, 1 / sum(tally.flagged_frames for tally in side.tallies))
