"""`cadewatch study`."""

import json
from dataclasses import asdict, fields
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cadewatch.cli import refusing
from cadewatch.terminal import plain_console, table_of_figures

if TYPE_CHECKING:
    from surveillance.stats.validation.cases import Cases
    from surveillance.stats.validation.design import Design
    from surveillance.stats.validation.study import Results

column = partial(click.option, metavar="COLUMN")
columns = partial(column, multiple=True)
FILE = click.Path(path_type=Path, dir_okay=False)


@click.command()
@click.argument("table", type=click.Path(path_type=Path), required=False)
@column("--truth", help="Holds each case's truth.")
@click.option("--positive", metavar="VALUE", multiple=True, help="A value of the truth that is positive. Repeatable.")
@columns("--score", "scores", help="A score, higher for positive cases. Repeatable.")
@columns("--lower-is-positive", help="One of the scores that runs the other way. Repeatable.")
@click.option(
    "--cutoff", "cutoffs", type=float, multiple=True, help="One for all scores, or one each. [default: the best]"
)
@click.option("--prevalence", type=float, help="The share of positives in the clinic, such as 0.05.")
@column("--patient", help="Whose case it is. [default: one named patient or subject]")
@column("--gate", help="Whether the case passes the quality gate.")
@click.option("--gate-above", type=float, help="The gate's column is a score, and passes above this.")
@column("--device", help="The device's calls, in a reader study.")
@columns("--expert", "experts", help="An expert's calls. Repeatable.")
@columns("--non-expert", "non_experts", help="A non-expert's calls. Repeatable.")
@columns("--assisted", help="A non-expert's calls with the device. Repeatable.")
@columns("--rater", "raters", help="A rater's answers, for kappa. Give two or more.")
@click.option("--scale", metavar="LOW,...,HIGH", help="The order of scores, ratings or grades that are words.")
@column("--grade", help="A clinical grade to hold the scores against.")
@click.option("--reference-grade", metavar="VALUE", help="Dunnett's reference. [default: the lowest]")
@column("--set", "split", help="Training, validation or test. [default: one named set or split]")
@click.option("--test-set", metavar="VALUE", help="The set to judge. [default: the one named test]")
@column("--fold", help="The fold of a cross-validation. [default: one named fold]")
@column("--picture", help="A picture's file, from the table's folder, or its hash: finds near-duplicates.")
@click.option("--use-log", type=FILE, help="Count this test set's uses in this file.")
@click.option("--plots", type=click.Path(path_type=Path, file_okay=False), help="Write the plots here, as SVG.")
@click.option("--pdf", type=FILE, help="Write a sealed report, and its seal's certificate beside it.")
@click.option("--title", default="", help="Of the report.")
@click.option("--sample-size", type=(float, float), metavar="FROM TO", help="No table: size a study of a sensitivity.")
@click.option("--power", type=float, help="With --sample-size. [default: 0.9]")
@click.option("--dropout", type=float, help="With --sample-size: the share of cases that will be lost.")
@click.option("--cases-a-patient", type=float, help="With --sample-size: a patient's positive cases. [default: 1]")
@click.option("--correlation", type=float, help="With --sample-size: among a patient's cases. [default: 0.5]")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def command(table: Path | None, sample_size: tuple[float, float] | None, as_json: bool, **options: Any) -> None:
    """Judge a device, or readers, on a table of cases.

    TABLE is CSV or xlsx, a row a case. For example:

    cadewatch study cases.csv --truth histology --positive neoplasm --score old --score new
    """
    from surveillance.stats.validation.design import Design, DesignError

    with refusing(DesignError):
        if sample_size and not table:
            _size(sample_size, options, as_json)
        elif table and not sample_size:
            _study(table, Design.of({field.name: options[field.name] for field in fields(Design)}), options, as_json)
        else:
            raise click.UsageError("give either a TABLE or --sample-size")


def _size(sensitivities: tuple[float, float], options: dict[str, Any], as_json: bool) -> None:
    from surveillance.stats.validation.sample_size import Assumptions, sample_sizes

    given = {field.name: options[field.name] for field in fields(Assumptions) if options.get(field.name) is not None}
    sizes = sample_sizes(Assumptions(*sensitivities, **given))
    if as_json:
        click.echo(json.dumps({"sizes": list(map(asdict, sizes))}, indent=2))
        return
    for size in sizes:
        click.echo(f"{size.test}: {size.positives:,} positive cases to analyse, {size.to_enrol:,} cases to enrol")


def _study(table: Path, design: "Design", options: dict[str, Any], as_json: bool) -> None:
    from surveillance.stats.validation import wording
    from surveillance.stats.validation.pictures import in_folder
    from surveillance.stats.validation.study import run_study
    from surveillance.stats.validation.table import read_cases
    from surveillance.tables.errors import TableError

    if any(
        path and path.exists() and table.exists() and path.samefile(table)
        for path in (options["pdf"], options["use_log"])
    ):
        raise click.UsageError(f"{table}: the table itself is named as a file to write")
    with table.open("rb") as file:
        try:
            cases, fingerprint = read_cases(file, design, in_folder(table.parent))
            results = run_study(cases)
        except TableError as error:
            raise click.UsageError(f"{table}: {error}") from error
    log = options["use_log"] if fingerprint else None
    use = 1 + (log.read_bytes().count(fingerprint.encode()) if log.exists() else 0) if log else None
    if options["plots"] or options["pdf"]:
        _write_files(cases, results, use, options)
    if log:
        with log.open("a") as lines:
            lines.write(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {fingerprint}\n")
    stated = wording.as_json(cases.design, results, cases.notes, use)
    if as_json:
        click.echo(json.dumps(stated, allow_nan=False))
        return
    _print_tables(cases, results, use)
    click.echo(f"\n{stated['summary']}")
    for warning in stated["warnings"]:
        click.echo(f"Warning: {warning}")


def _write_files(cases: "Cases", results: "Results", use: int | None, options: dict[str, Any]) -> None:
    from surveillance.studies.plots import draw_plots

    plots = list(draw_plots(cases.design, results))
    if folder := options["plots"]:
        folder.mkdir(parents=True, exist_ok=True)
        for number, plot in enumerate(plots, 1):
            (folder / f"{number}-{plot.section}.svg").write_text(plot.svg, encoding="utf-8")
    if pdf := options["pdf"]:
        from cadewatch.home import find_home
        from reports.content import Imprint, new_number
        from reports.keys import SealError, load_seal
        from reports.studies.document import Findings, seal_study

        with refusing(SealError):
            seal = load_seal(find_home() / "keys")
            imprint = Imprint(new_number(), datetime.now(UTC), "the command cadewatch study", seal.fingerprint)
            pdf.write_bytes(seal_study(Findings(options["title"], cases, results, plots, use), imprint, seal))
        certificate = pdf.with_name(f"{pdf.stem}-trust.pem")
        certificate.write_bytes(seal.certificate_pem)
        click.echo(f"Sealed. To check it: cadewatch verify {pdf} --trust {certificate}", err=True)


def _print_tables(cases: "Cases", results: "Results", use: int | None) -> None:
    from surveillance.stats.validation.outline import methods, outline

    console = plain_console()
    for section in outline(cases.design, results, use):
        for each in section.tables:
            console.print(f"{section.title}: {each.title}", style="bold")
            console.print(table_of_figures(each.headings, each.rows))
            console.print(each.note + "\n" * bool(each.note), style="dim")
    console.print(" ".join(methods(cases.design, results)))
