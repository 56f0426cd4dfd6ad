import os

import click

from cadewatch.cli import refusing
from cadewatch.home import start_django


@click.command()
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), help="The port; 0 takes a free one.")
def command(host: str, port: int) -> None:
    """Migrate, then run the web server, workers and scheduler."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    os.umask(0o077)
    with refusing(ImproperlyConfigured, OperationalError):
        start_django(migrate=True)

    from django.conf import settings

    from cadewatch.serving import ServingError, serve
    from surveillance.accounts.first_run import setup_path

    def announce(address: str) -> None:
        click.echo(f"cadewatch is serving {settings.HOME} at {address}  (Ctrl-C stops it)")
        if path := setup_path():
            click.echo(f"Create the first administrator at this link, which works once:\n  {address}{path}")

    with refusing(ServingError):
        serve(host, port, announce)
