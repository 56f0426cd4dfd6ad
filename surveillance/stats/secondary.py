"""The measures beside FPD, each with a t-test, and Holm's correction over them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inference.events import DURATION_CLASSES_S
from surveillance.stats.comparison import t_test
from surveillance.stats.groups import Group, Tally
from surveillance.stats.paired import paired_t
from surveillance.stats.permutation import Floats


@dataclass(frozen=True)
class Secondary:
    measure: str
    means: tuple[float, float]
    ratio: float | None
    p_value: float
    holm_p_value: float


def event_length(least_s: float) -> str:
    return f"of at least {least_s:g} s" if least_s else "of any length"


def secondary_tests(first: Group, second: Group, *, paired: bool = False) -> tuple[Secondary, ...]:
    """Welch's test, or the paired one, on each measure that every procedure has and that varies."""
    if min(len(first.tallies), len(second.tallies)) < 2:
        return ()
    tested = []
    for measure, values in _rates(first.tallies + second.tallies).items():
        before, after = np.split(values, [len(first.tallies)])
        p_value = paired_t(before, after) if paired else t_test(np.sort(before), np.sort(after), pooled=False)
        if p_value is not None:
            tested.append((measure, float(before.mean()), float(after.mean()), p_value))
    return tuple(
        Secondary(measure, (before, after), after / before if before else None, p_value, corrected)
        for (measure, before, after, p_value), corrected in zip(tested, holm([row[-1] for row in tested]), strict=True)
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Written out, because loading statsmodels for it would double the time that `cadewatch compare` takes."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return list(map(float, np.minimum(stepped, 1)[np.argsort(order)]))


def _rates(tallies: Sequence[Tally]) -> dict[str, Floats]:
    counts: dict[str, Sequence[int | None]] = {
        "Flagged frames a minute": [t.flagged_frames for t in tallies],
        "Boxes a minute": [t.boxes for t in tallies],
    }
    for index, least_s in enumerate(DURATION_CLASSES_S):
        counts[f"Events {event_length(least_s)}, a minute"] = [t.events[index] if t.events else None for t in tallies]
    minutes = np.array([t.minutes for t in tallies])
    return {measure: np.array(values) / minutes for measure, values in counts.items() if None not in values}
