"""Whether a plan's yearly budget is kept: false alarms with a restart after each, against the number allowed.

    python benchmarks/monitor_allowance.py [--runs 4000]

A row is one side's share of a site's budget. Streams have dispersion 0.25 and a 50-procedure baseline.
"""

import click
import numpy as np
from monitor_error_rates import BASELINE, draw

from surveillance.stats import cusum
from surveillance.stats.limits import Allowance, Values, cumulate, first_over

ALLOWANCES = (Allowance(1 / 4, 250), Allowance(1 / 16, 500), Allowance(1 / 64, 1000))


def alarms(steps: Values, limit: float) -> int:
    count = 0
    while at := first_over(cumulate(steps), limit):
        steps, count = steps[at:], count + 1
    return count


@click.command(help=__doc__)
@click.option("--runs", type=click.IntRange(1), default=4000)
def main(runs: int) -> None:
    click.echo("| Procedures a year | Allowed | False rises | False falls | Doubling |\n|---|---|---|---|---|")
    rng = np.random.default_rng(0)
    for allowance in ALLOWANCES:
        found, delays = [], []
        for _ in range(runs):
            tallies = draw(rng, "Dispersion 0.25", 1, allowance.procedures).tallies
            reference = cusum.fit_reference(tallies[:BASELINE])
            flagged, frames = cusum.columns(tallies[BASELINE:])
            limits = cusum.limits([reference], allowance)
            found.append(list(map(alarms, cusum.evidence(reference, flagged, frames), limits)))
            doubled = cusum.evidence(reference, 2 * flagged, frames).rise
            delays.append(first_over(cumulate(doubled), limits.rise) or allowance.procedures)
        rises, falls = np.mean(found, 0)
        figures = f"{allowance.alarms:.3f} | {rises:.3f} | {falls:.3f} | {np.mean(delays):.1f}"
        click.echo(f"| {allowance.procedures:,} | {figures} |")


if __name__ == "__main__":
    main()
