"""`cadewatch verify`."""

import json
from pathlib import Path

import click

from cadewatch.cli import refusing


@click.command()
@click.argument("report", type=click.Path(path_type=Path))
@click.option(
    "--trust",
    type=click.Path(path_type=Path),
    required=True,
    metavar="CERT.pem",
    help="The issuer's seal certificate, got from the issuer and not with the report. It may hold several.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.pass_context
def command(context: click.Context, report: Path, trust: Path, as_json: bool) -> None:
    """Check a sealed report, or an inspector's export.

    Exits 0 only when REPORT is whole, is sealed by a trusted certificate, and its statistics recompute from the
    counts that it carries. Exits 1 when a check fails.
    """
    from cryptography.x509 import load_pem_x509_certificates

    from reports.checking import UnreadableError, verify_file
    from reports.verification import MAX_BYTES, NOT_CHECKED

    with refusing(), report.open("rb") as file, trust.open("rb") as pem_file:
        try:
            trusted = load_pem_x509_certificates(pem_file.read(MAX_BYTES))
        except ValueError as error:
            raise click.UsageError(f"{trust}: holds no certificate in PEM form") from error
        try:
            result = verify_file(file, trusted)
        except UnreadableError as error:
            raise click.UsageError(f"{report}: {error}") from error
    if as_json:
        click.echo(json.dumps(result.as_json(), indent=2))
    else:
        for check in result.checks:
            click.echo(f"{'ok' if check.passed else 'FAILED':6}  {check.name}: {check.detail}")
        if result.summary:
            click.echo(f"\nThe counts say: {result.summary}" if result.is_report else f"\n{result.summary}")
        if result.not_recomputed:
            click.echo(f"Not recomputed: {'; '.join(result.not_recomputed)}.")
        click.echo(f"{NOT_CHECKED}\n\n{report} {'is verified' if result.passed else 'is NOT verified'}.")
    context.exit(0 if result.passed else 1)
