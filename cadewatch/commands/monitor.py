"""`cadewatch monitor`."""

import json
from pathlib import Path

import click

from cadewatch.cli import refusing


@click.command()
@click.argument("table", type=click.Path(path_type=Path))
@click.option("--baseline", required=True, type=click.IntRange(10, 5000), help="Each stream's first so many rows.")
@click.option("--false-alarms", type=click.FloatRange(0.01, 0.5), default=0.1, help="Their chance, for each side, ...")
@click.option("--within", type=click.IntRange(1, 2000), default=100, help="... within this many procedures.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def command(table: Path, baseline: int, false_alarms: float, within: int, as_json: bool) -> None:
    """Find the first rise and fall in false positives after a baseline.

    TABLE has the columns of `compare`, with rows in time order. Each group is a stream.
    """
    from surveillance.stats.limits import Budget
    from surveillance.stats.streams import watch
    from surveillance.stats.table import read_streams
    from surveillance.tables.errors import TableError

    with refusing(), table.open("rb") as file:
        try:
            groups, warnings = read_streams(file)
        except TableError as error:
            raise click.UsageError(f"{table}: {error}") from error
    streams = [watch(group, baseline, Budget(false_alarms, within)) for group in groups]
    if as_json:
        click.echo(json.dumps({"streams": list(map(vars, streams)), "warnings": warnings}, indent=2))
    else:
        lines = [f"{stream.name}: {stream.summary}" for stream in streams]
        click.echo("\n".join([*lines, *(f"Warning: {warning}" for warning in warnings)]))
