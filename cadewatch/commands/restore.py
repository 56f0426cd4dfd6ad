import os
from pathlib import Path

import click

from cadewatch.cli import refusing
from cadewatch.home import start_django


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Put a backup into an empty installation, and verify it."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    from cadewatch.backup import BackupError

    os.umask(0o077)
    with refusing(ImproperlyConfigured):
        start_django()

    from cadewatch.backup.restoring import restore
    from cadewatch.serving import ServingError

    with refusing(BackupError, DatabaseError, ServingError):
        problems = restore(file)
    if problems:
        click.echo("\n".join(["It is restored, but the audit trail is NOT whole.", *problems]))
        click.get_current_context().exit(1)
    click.echo("Restored. The audit trail, and the records and files that it covers, are whole.")
