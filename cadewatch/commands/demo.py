"""`cadewatch demo`."""

import errno
import os
import shlex
from collections.abc import Callable
from pathlib import Path

import click

from cadewatch.cli import refusing
from cadewatch.demo.home import DemoError, claim, is_filled, mark_filled
from cadewatch.home import isolate, start_django

USUAL_PORT = 8000


@click.command()
@click.option("--no-serve", is_flag=True, help="Stop once the report is written.")
@click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    default="demo-home",
    metavar="DIR",
    help="A new folder, or an earlier demo's.",
)
def command(no_serve: bool, home: Path) -> None:
    """Audit two invented devices, from synthetic recordings to alerts and a signed report, and serve the result.

    The demo keeps to its own folder, whatever CADEWATCH_HOME, DATABASE_URL and CELERY_BROKER_URL say. Run again, it
    keeps what is there and makes new passwords.
    """
    home = home.expanduser().resolve()
    with refusing(DemoError), claim(home):
        os.umask(0o077)
        click.echo(f"cadewatch demo, in {home}\nEvery device, person and recording in it is invented.\n")
        isolate(home)
        start_django(migrate=True)

        from cadewatch.demo import filling, people
        from reports.store import StoredReportError

        if is_filled(home):
            click.echo("It is filled already. To start afresh, delete that folder.")
        else:
            filling.fill(home)
            mark_filled(home)
        with refusing(StoredReportError):
            report = filling.hand_over(home)
        pdf, pem = (shlex.quote(str(home / name)) for name in ("demo-report.pdf", "demo-trust.pem"))
        click.echo(f"\n{report.summary}\n\nSealed report: {pdf}\nCheck it:      cadewatch verify {pdf} --trust {pem}\n")
        accounts = "".join(f"\n  {email:28}{password}" for email, password in people.new_passwords().items())
        if no_serve:
            click.echo(
                f"Serve it with CADEWATCH_HOME={shlex.quote(str(home))} cadewatch serve, and sign in as:{accounts}"
            )
        else:
            _serve(lambda address: click.echo(f"Open {address} (Ctrl-C stops it), and sign in as:{accounts}"))


def _serve(announce: Callable[[str], None]) -> None:
    from cadewatch.serving import ServingError, serve

    with refusing(ServingError):
        try:
            serve(port=USUAL_PORT, ready=announce)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            serve(port=0, ready=announce)
