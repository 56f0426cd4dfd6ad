"""How many cases a study needs to show that a sensitivity rises, at a two-sided 5%."""

import math
from dataclasses import dataclass

from surveillance.stats.validation.design import DesignError
from surveillance.stats.validation.estimates import ALPHA

MOST_CASES_A_PATIENT = 100_000


@dataclass(frozen=True)
class Assumptions:
    """All but `cases_a_patient` are shares of 1."""

    expected: float
    hoped: float
    power: float = 0.9
    dropout: float = 0.0
    prevalence: float = 1.0
    cases_a_patient: float = 1.0
    correlation: float = 0.5
    """Between the calls on one patient's cases."""

    def __post_init__(self) -> None:
        for holds, fault in (
            (0 < self.expected < 1 and 0 < self.hoped < 1, "each sensitivity must lie between 0 and 1"),
            (abs(self.hoped - self.expected) >= 0.001, "the two sensitivities must differ by 0.001 or more"),
            (0.5 <= self.power < 1, "the power must be at least 0.5 and under 1"),
            (0 <= self.dropout < 1, "the dropout must be at least 0 and under 1"),
            (1e-6 <= self.prevalence <= 1, "the prevalence must be above 0 and at most 1"),
            (1 <= self.cases_a_patient <= MOST_CASES_A_PATIENT, "a patient has from 1 to 100,000 cases"),
            (0 <= self.correlation <= 1, "the correlation must be from 0 to 1"),
        ):
            if not holds:
                raise DesignError(fault)


@dataclass(frozen=True)
class Size:
    test: str
    positives: int
    """To analyse."""
    to_enrol: int
    """Cases of either class, before dropout."""


def sample_sizes(assumed: Assumptions) -> list[Size]:
    """By the normal approximation. The paired size (Connor 1987) takes the two reads of a case as independent, which
    asks for more cases than reads that tend to agree would."""
    from statsmodels.stats.power import normal_sample_size_one_tail

    old, new = assumed.expected, assumed.hoped
    discordant = old * (1 - new) + new * (1 - old)
    variances = {
        "Against a fixed value": (old * (1 - old), new * (1 - new)),
        "Paired reads (McNemar)": (discordant, discordant - (new - old) ** 2),
    }
    design_effect = 1 + (assumed.cases_a_patient - 1) * assumed.correlation
    sizes = []
    for test, (unchanged, changed) in variances.items():
        needed = normal_sample_size_one_tail(abs(new - old), assumed.power, ALPHA / 2, unchanged**0.5, changed**0.5)
        positives = math.ceil(needed * design_effect)
        sizes.append(Size(test, positives, math.ceil(round(positives / assumed.prevalence / (1 - assumed.dropout), 6))))
    return sizes
