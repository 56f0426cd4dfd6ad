"""The monitor's false alarms and delays, on simulated streams with a 50-procedure baseline.

    python benchmarks/monitor_error_rates.py [--runs 10000]

Exits 1 if false alarms pass 13% on either side, or if at dispersion 0.25 false rises pass 10.6% or the delays pass
7 and 21. The other delays are means over a tenth as many streams.
"""

import sys
from collections.abc import Callable

import click
import numpy as np
from numpy.random import Generator

from surveillance.stats.groups import Group, Tally
from surveillance.stats.limits import Budget
from surveillance.stats.streams import Finding, watch

BASELINE, WATCHED, LONGEST = 50, 100, 400
MEAN_FPD = 0.05
Levels = Callable[[Generator, int], np.ndarray]


def gamma(dispersion: float) -> Levels:
    return lambda rng, count: rng.gamma(1 / dispersion, dispersion, count)


def endoscopists(rng: Generator, count: int) -> np.ndarray:
    """Eight, whose own levels differ by an SD of 30%, taking procedures at random."""
    return rng.choice(gamma(0.09)(rng, 8), count) * gamma(0.15)(rng, count)


# For each: every procedure's true rate over the mean, and the range of its frames.
CASES: dict[str, tuple[Levels, tuple[int, int]]] = {
    "Dispersion 0.25": (gamma(0.25), (10_800, 10_801)),
    "Dispersion 0.05": (gamma(0.05), (10_800, 10_801)),
    "Dispersion 1": (gamma(1), (10_800, 10_801)),
    "Log-normal rates": (lambda rng, count: rng.lognormal(-0.11, 0.47, count), (10_800, 10_801)),
    "Lengths of 1 to 20 minutes": (gamma(0.25), (1_800, 36_000)),
    "40% zeros": (lambda rng, count: gamma(0.25)(rng, count) * (rng.random(count) > 0.4), (10_800, 10_801)),
    "One flagged frame a procedure": (lambda rng, count: gamma(0.25)(rng, count) / 540, (10_800, 10_801)),
    "Endoscopists who differ": (endoscopists, (5_400, 16_200)),
}


def draw(rng: Generator, name: str, ratio: float, later: int) -> Group:
    levels, lengths = CASES[name]
    frames = rng.integers(*lengths, BASELINE + later)
    rates = MEAN_FPD * levels(rng, len(frames)) * np.where(np.arange(len(frames)) < BASELINE, 1, ratio)
    return Group(name, tuple(map(Tally, frames.tolist(), np.minimum(frames, rng.poisson(rates * frames)).tolist())))


def chart(rng: Generator, name: str, ratio: float, later: int) -> Finding:
    return watch(draw(rng, name, ratio, later), BASELINE, Budget())


@click.command(help=__doc__)
@click.option("--runs", type=click.IntRange(1), default=10_000)
def main(runs: int) -> None:
    click.echo("| Streams | False rise | False fall | Doubling | +50% |\n|---|---|---|---|---|")
    failed = False
    for number, name in enumerate(CASES):
        rng, changed = np.random.default_rng(number), runs if number == 0 else runs // 10 + 1
        quiet = [chart(rng, name, 1, WATCHED) for _ in range(runs)]
        rises = np.mean([each.first_rise is not None for each in quiet])
        falls = np.mean([each.first_fall is not None for each in quiet])
        doubling, half = (
            np.mean([chart(rng, name, ratio, LONGEST).first_rise or LONGEST for _ in range(changed)])
            for ratio in (2, 1.5)
        )
        click.echo(f"| {name} | {rises:.1%} | {falls:.1%} | {doubling:.1f} | {half:.1f} |")
        failed |= bool(max(rises, falls) > 0.13 or (number == 0 and (rises > 0.106 or doubling > 7 or half > 21)))
    sys.exit(failed)


if __name__ == "__main__":
    main()
