import os

import click

from cadewatch.cli import refusing
from cadewatch.home import start_django


@click.command()
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), help="The port; 0 takes a free one.")
@click.option(
    "--only",
    multiple=True,
    type=click.Choice(["web", "default", "intake", "analyses", "scheduler"]),
    help="Run just this part: the web server, a queue's worker or the scheduler. May be repeated.",
)
@click.option("--analyses", default=1, type=click.IntRange(1, 256), help="How many recordings to analyse at once.")
def command(host: str, port: int, only: tuple[str, ...], analyses: int) -> None:
    """Migrate, then run the web server, workers and scheduler."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    os.umask(0o077)
    with refusing(ImproperlyConfigured):
        start_django()

    from django.conf import settings

    from cadewatch.serving import ServingError, migrate, serve
    from surveillance.accounts.first_run import setup_path

    def announce(address: str) -> None:
        if only and "web" not in only:
            click.echo(f"cadewatch is running {', '.join(only)}  (Ctrl-C stops it)")
            return
        click.echo(f"cadewatch is serving {settings.HOME} at {address}  (Ctrl-C stops it)")
        if path := setup_path():
            click.echo(f"Create the first administrator at this link, which works once:\n  {address}{path}")

    with refusing(ServingError, OperationalError):
        migrate()
        serve(host, port, announce, only=only, analyses=analyses)
