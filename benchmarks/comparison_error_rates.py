"""The comparison's type I error and its interval's coverage, on negative binomial counts.

    python benchmarks/comparison_error_rates.py [--runs 10000]

Exits 1 if a case with equal dispersions rejects more than 5.5% of the time or covers less than 93%.
The regression, which decides nothing, is run on a fifth of the draws.
"""

import sys
from dataclasses import dataclass

import click
import numpy as np

from surveillance.stats.groups import Group, Tally
from surveillance.stats.permutation import permutation_test
from surveillance.stats.ratio import ratio_interval
from surveillance.stats.regression import adjust

SEED = 2026
MEAN_FPD = 0.05
TRUE_RATIO = 2
MOST_REJECTED, LEAST_COVERED = 0.055, 0.93


@dataclass(frozen=True)
class Case:
    procedures: tuple[int, int]
    dispersions: tuple[float, float]


CASES = (
    Case((6, 6), (0.25, 0.25)),
    Case((7, 6), (0.25, 0.25)),
    Case((9, 9), (0.25, 0.25)),
    Case((6, 15), (0.25, 0.25)),
    Case((6, 6), (0.05, 0.05)),
    Case((6, 6), (1, 1)),
    Case((6, 6), (0.05, 1)),
    Case((6, 15), (1, 0.05)),
)


def draw(rng: np.random.Generator, procedures: int, fpd: float, dispersion: float) -> Group:
    """Procedures of 3 to 9 minutes, whose counts have variance mean + dispersion × mean²."""
    frames = rng.integers(5_400, 16_200, procedures)
    flagged = np.minimum(frames, rng.negative_binomial(1 / dispersion, 1 / (1 + dispersion * fpd * frames)))
    return Group("", tuple(map(Tally, frames.tolist(), flagged.tolist())))


def simulate(case: Case, runs: int) -> tuple[float, float, float]:
    """The shares rejected with no change, of intervals that hold a doubling, and rejected by the regression."""
    rng = np.random.default_rng(SEED)
    rejected = covered = 0
    regressions = []
    for run in range(runs):
        first = draw(rng, case.procedures[0], MEAN_FPD, case.dispersions[0])
        same, doubled = (draw(rng, case.procedures[1], MEAN_FPD * r, case.dispersions[1]) for r in (1, TRUE_RATIO))
        rejected += permutation_test(first.fpd_percents, same.fpd_percents, SEED).p_value < 0.05
        interval = ratio_interval(first, doubled, 0.95)
        covered += interval is not None and interval[0] <= TRUE_RATIO <= interval[1]
        if run % 5 == 0:
            regressions.append(adjust(first, same).p_value < 0.05)
    return rejected / runs, covered / runs, float(np.mean(regressions))


@click.command(help=__doc__)
@click.option("--runs", type=click.IntRange(1), default=10_000)
def main(runs: int) -> None:
    click.echo(
        "| Procedures | Dispersions | Type I error | Coverage | Regression's type I error |\n|---|---|---|---|---|"
    )
    failed = False
    for case in CASES:
        rejected, covered, by_regression = simulate(case, runs)
        sizes, dispersions = (" and ".join(map(str, pair)) for pair in (case.procedures, case.dispersions))
        click.echo(f"| {sizes} | {dispersions} | {rejected:.1%} | {covered:.1%} | {by_regression:.1%} |")
        failed |= len(set(case.dispersions)) == 1 and (rejected > MOST_REJECTED or covered < LEAST_COVERED)
    sys.exit(failed)


if __name__ == "__main__":
    main()
