"""Times every feature through each of its interfaces, on a small input and on one ten times as large.

\b
    python -m benchmarks.features [NAME...] [--seed 1]

A NAME picks the features that have it in theirs. Inputs are drawn from the seed, and installations are throw-away
ones on SQLite. A command is a whole process. The rest runs as in a server: libraries loaded, no result cached, and no
network between. It exits with 1 if a feature fails, misses its target, or grows faster than its input.
Pages and lists that only show records are timed by benchmarks.scale.
"""

import compileall
import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import click

from benchmarks.features import catalogue
from benchmarks.features.catalogue import Description
from benchmarks.features.measuring import Cost

LARGER = 10
# Sorting adds a little to linear growth, and one run of each size is noisy.
MOST_GROWTH = 15
PACKAGES = ("audit", "cadewatch", "inference", "reports", "surveillance")


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--seed", default=1)
@click.option("--processor-time", is_flag=True, help="In place of the clock's, for a machine that is busy.")
@click.option("--small-only", is_flag=True, help="Leave out the larger input.")
@click.option("--list", "only_list", is_flag=True, help="Name the features, and time none.")
def main(names: tuple[str, ...], seed: int, processor_time: bool, small_only: bool, only_list: bool) -> None:
    for package in PACKAGES:  # As installing does.
        compileall.compile_dir(Path(__file__).parents[2] / package, quiet=1)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        # Django takes one installation a process, so each size has its own.
        benches = [
            stack.enter_context(
                ProcessPoolExecutor(
                    1, multiprocessing.get_context("spawn"), catalogue.start, (Path(scratch, str(times)), times, seed)
                )
            )
            for times in ([1] if small_only else [1, LARGER])
        ]
        features = benches[0].submit(catalogue.describe).result()
        if unknown := [name for name in names if not any(name in one.name for one in features)]:
            raise click.UsageError(f"no feature is named {unknown[0]!r}: see --list")
        chosen = [one for one in features if not names or any(name in one.name for name in names)]
        if only_list:
            click.echo("\n".join(one.name for one in chosen))
            return
        click.echo("| Feature | Input | Through | Small, s | Large, s | Growth | Peak memory, MB | Note |")
        click.echo("|---" * 8 + "|")
        sound = [report(feature, benches[: 1 + bool(feature.size)], processor_time) for feature in chosen]
    sys.exit(not all(sound))


def report(feature: Description, benches: list[ProcessPoolExecutor], processor_time: bool) -> bool:
    try:
        runs = [bench.submit(catalogue.time_feature, feature.name).result() for bench in benches]
    except ChildProcessError:
        click.echo(f"| {feature.name} | | | | | | | FAILED |")
        return False
    sizes = " → ".join(f"{feature.size * LARGER**step:,}" for step in range(len(runs))) if feature.size else ""
    sound = True
    for way in runs[0]:
        costs = [run[way] for run in runs]
        seconds = [cost.processor_s if processor_time else cost.clock_s for cost in costs]
        faults = faults_of(costs, seconds)
        large, growth = (f"{seconds[1]:.2f}", f"{seconds[1] / seconds[0]:.1f}×") if runs[1:] else ("", "")
        memory, note = " → ".join(f"{cost.peak_mb:.0f}" for cost in costs), "; ".join([*faults, costs[-1].note])
        cells = (
            feature.name,
            f"{sizes} {feature.unit}",
            way,
            f"{seconds[0]:.2f}",
            large,
            growth,
            memory,
            note.strip("; "),
        )
        click.echo(f"| {' | '.join(cells)} |")
        sound &= not faults
    return sound


def faults_of(costs: list[Cost], seconds: list[float]) -> list[str]:
    faults = [f"OVER {cost.target_s:g} s" for cost, taken in zip(costs, seconds, strict=True) if taken >= cost.target_s]
    return faults + ["GROWS FASTER THAN ITS INPUT"] * (seconds[-1] > MOST_GROWTH * seconds[0])


if __name__ == "__main__":
    main()
