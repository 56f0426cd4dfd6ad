"""The monitor beside Evidently's default drift test, on the first streams of monitor_error_rates.py.

    pip install evidently 'pandas<3'  # In an environment of its own: Evidently 0.7 does not load under pandas 3.
    python benchmarks/monitor_against_evidently.py [--streams 1000]

Evidently tests each batch of 30 procedures' FPDs against the baseline's. Its alarm is for either direction, so
the monitor's two sides are counted together. Its false alarms are within three batches: 90 procedures, not 100.
"""

import os

import click
import numpy as np
import pandas as pd
from monitor_error_rates import BASELINE, LONGEST, WATCHED, draw

from surveillance.stats.groups import Group
from surveillance.stats.limits import Budget
from surveillance.stats.streams import watch

BATCH = 30


def ours(stream: Group) -> int | None:
    finding = watch(stream, BASELINE, Budget())
    return min(filter(None, (finding.first_rise, finding.first_fall)), default=None)


def evidently(stream: Group) -> int | None:
    os.environ["DO_NOT_TRACK"] = "1"
    from evidently import DataDefinition, Dataset, Report
    from evidently.metrics import ValueDrift

    def rows(start: int, end: int) -> Dataset:
        table = pd.DataFrame({"fpd": [tally.fpd_percent for tally in stream.tallies[start:end]]})
        return Dataset.from_pandas(table, DataDefinition(numerical_columns=["fpd"]))

    reference = rows(0, BASELINE)
    for end in range(BASELINE + BATCH, len(stream.tallies) + 1, BATCH):
        result = Report([ValueDrift(column="fpd")], include_tests=True).run(rows(end - BATCH, end), reference)
        if result.dict()["tests"][0]["status"] == "FAIL":
            return end - BASELINE
    return None


@click.command(help=__doc__)
@click.option("--streams", type=click.IntRange(1), default=1000)
def main(streams: int) -> None:
    rng = np.random.default_rng(0)
    quiet, *changed = (
        [draw(rng, "Dispersion 0.25", ratio, later) for _ in range(streams)]
        for ratio, later in ((1, WATCHED), (2, LONGEST), (1.5, LONGEST))
    )
    click.echo("| Method | False alarm, either way | Doubling | +50% |\n|---|---|---|---|")
    for name, first_alarm in (("cadewatch", ours), ("Evidently", evidently)):
        delays = [np.mean([first_alarm(stream) or LONGEST for stream in side]) for side in changed]
        false = np.mean([first_alarm(stream) is not None for stream in quiet])
        click.echo(f"| {name} | {false:.1%} | {delays[0]:.1f} | {delays[1]:.1f} |")


if __name__ == "__main__":
    main()
