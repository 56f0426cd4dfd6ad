"""`cadewatch compare`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cadewatch.cli import refusing
from cadewatch.terminal import plain_console, table_of_figures

if TYPE_CHECKING:
    from surveillance.stats.assessment import Assessment


@click.command()
@click.argument("table", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option(
    "--margin",
    type=click.FloatRange(1, 100, min_open=True),
    default=1.25,
    help="The ratio of mean FPDs that `within_margin` rules out.",
)
@click.option("--min-procedures", type=click.IntRange(2), default=5, help="Fewer than this a side is `too_few`.")
@click.option("--paired", is_flag=True, help="The groups saw the same videos: match rows by `procedure`.")
def command(table: Path, as_json: bool, margin: float, min_procedures: int, paired: bool) -> None:
    """Compare the false positives of two groups of procedures.

    TABLE is CSV or xlsx, a row a procedure, with the columns group, frames and flagged_frames, and optionally
    procedure, seconds, boxes, site, endoscopist, bowel_prep, objective and cleansing. The group in the first row is
    the reference.
    """
    from surveillance.stats.table import read_two_groups
    from surveillance.tables.errors import TableError

    with refusing(), table.open("rb") as file:
        try:
            first, second, warnings = read_two_groups(file, paired=paired)
        except TableError as error:
            raise click.UsageError(f"{table}: {error}") from error

    from surveillance.stats import wording
    from surveillance.stats.assessment import assess, assess_pairs
    from surveillance.stats.comparison import Method

    method = Method(margin=margin, min_procedures=min_procedures)
    assessment = (assess_pairs if paired else assess)(first, second, method)
    result = wording.assessment_json(assessment, warnings)
    if as_json:
        click.echo(json.dumps(result, indent=2, allow_nan=False))
        return
    _print_tables(assessment)
    for sentence in wording.adjustment_sentences(assessment):
        click.echo(sentence)
    click.echo(f"\nVerdict: {result['verdict']}\n{result['summary']}")
    for warning in result["warnings"]:
        click.echo(f"Warning: {warning}")


def _print_tables(assessment: "Assessment") -> None:
    from surveillance.stats import wording

    comparison = assessment.comparison
    first, second = comparison.groups
    console = plain_console()
    for headings, rows in (
        (("Measure", f"{first.name} (reference)", second.name), wording.measure_rows(comparison)),
        (("Test on FPD", "Two-sided p"), wording.significance_rows(comparison)),
        (("Secondary measure", *wording.SECONDARY_HEADINGS), wording.secondary_rows(assessment)),
    ):
        if rows:
            console.print(table_of_figures(headings, rows), "")
    click.echo(f"Ratio of mean FPDs: {wording.figure(comparison.ratio, 3)} ({wording.interval_text(comparison)})")
