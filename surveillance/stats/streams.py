"""What monitoring finds in one stream of procedures, in figures and in words."""

from dataclasses import dataclass

from surveillance.stats import cusum
from surveillance.stats.groups import Group
from surveillance.stats.limits import Budget, cumulate, first_over


@dataclass(frozen=True)
class Finding:
    name: str
    state: str
    """`no_data`, `no_alarm` or `alarm`. A stream with nothing after its baseline is never called in control."""
    summary: str
    monitored: int = 0
    first_rise: int | None = None
    first_fall: int | None = None
    baseline_fpd_percent: float | None = None
    dispersion: float | None = None
    rise_limit: float | None = None
    fall_limit: float | None = None


def watch(group: Group, baseline: int, budget: Budget) -> Finding:
    """The limits follow from the baseline alone, so later procedures never move them."""
    later = group.tallies[baseline:]
    if not later:
        summary = f"No data: it has {len(group.tallies)} procedures, and the baseline takes {baseline}."
        return Finding(group.name, "no_data", summary)
    reference = cusum.fit_reference(group.tallies[:baseline])
    limits, steps = cusum.limits([reference], budget), cusum.evidence(reference, *cusum.columns(later))
    rise, fall = (first_over(cumulate(side), limit) for side, limit in zip(steps, limits, strict=True))
    alarms = [f"A rise, at procedure {rise}."] * bool(rise)
    alarms += [f"A fall, at procedure {fall}; it may be lost sensitivity."] * bool(fall)
    watched = f"{len(later)} procedures followed a baseline FPD of {100 * reference.rate:.2f}%."
    return Finding(
        name=group.name,
        state="alarm" if alarms else "no_alarm",
        summary=" ".join([watched, *(alarms or ["No alarm."])]),
        monitored=len(later),
        first_rise=rise,
        first_fall=fall,
        baseline_fpd_percent=100 * reference.rate,
        dispersion=reference.dispersion,
        rise_limit=limits.rise,
        fall_limit=limits.fall,
    )
