"""Agreement between raters who answer on one scale, with no truth to go by."""

from dataclasses import dataclass
from itertools import combinations

from surveillance.stats.validation.agreement import Kappa, Weighting, cohen_kappa, fleiss_kappa
from surveillance.stats.validation.cases import Cases


@dataclass(frozen=True)
class RaterPair:
    """The weighted kappas are None where the answers have no order."""

    first: str
    second: str
    cases: int
    plain: Kappa | None
    linear: Kappa | None
    quadratic: Kappa | None


@dataclass(frozen=True)
class Agreement:
    pairs: list[RaterPair]
    fleiss: Kappa | None
    """Of three or more, on the cases that all of them rated."""


def study_raters(cases: Cases) -> Agreement:
    roles = [f"rater {name}" for name in cases.design.raters]
    rated = cases.having(*roles)
    together = fleiss_kappa([rated[r].tolist() for r in roles], patients=rated.patients) if len(roles) > 2 else None
    return Agreement([_pair(cases, *names) for names in combinations(cases.design.raters, 2)], together)


def _pair(cases: Cases, first: str, second: str) -> RaterPair:
    both = cases.having(f"rater {first}", f"rater {second}")
    one, other = both[f"rater {first}"].tolist(), both[f"rater {second}"].tolist()

    def kappa(weighting: Weighting) -> Kappa | None:
        possible = cases.ordinal or weighting == "plain"
        return cohen_kappa(one, other, weighting, patients=both.patients) if possible else None

    return RaterPair(first, second, len(both), kappa("plain"), kappa("linear"), kappa("quadratic"))
