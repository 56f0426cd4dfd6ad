"""`cadewatch verify`."""

import json
from dataclasses import asdict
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
    """Check a sealed report.

    Exits 0 only when REPORT is whole, is sealed by a trusted certificate, and its statistics recompute from the
    counts that it carries. Exits 1 when a check fails.
    """
    from cryptography.x509 import load_pem_x509_certificates

    from reports.verification import MAX_BYTES, NOT_CHECKED, verify_report

    with refusing(), report.open("rb") as pdf_file, trust.open("rb") as pem_file:
        pdf, pem = pdf_file.read(MAX_BYTES + 1), pem_file.read(MAX_BYTES)
    if not pdf.startswith(b"%PDF"):
        raise click.UsageError(f"{report}: not a PDF")
    if len(pdf) > MAX_BYTES:
        raise click.UsageError(f"{report}: larger than the limit of {MAX_BYTES // 1_000_000} MB")
    try:
        trusted = load_pem_x509_certificates(pem)
    except ValueError as error:
        raise click.UsageError(f"{trust}: holds no certificate in PEM form") from error

    result = verify_report(pdf, trusted)
    summary = result.summary
    if as_json:
        checks = [asdict(check) for check in result.checks]
        click.echo(json.dumps({"verified": result.passed, "checks": checks, "summary": summary}, indent=2))
    else:
        for check in result.checks:
            click.echo(f"{'ok' if check.passed else 'FAILED':6}  {check.name}: {check.detail}")
        if summary:
            click.echo(f"\nThe counts say: {summary}\n{NOT_CHECKED}")
        click.echo(f"\n{report} {'is verified' if result.passed else 'is NOT verified'}.")
    context.exit(0 if result.passed else 1)
