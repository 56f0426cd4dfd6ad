from pathlib import Path

import click

from cadewatch.cli import refusing
from cadewatch.home import NoInstallation, require_installation, start_django


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the whole installation, keys included, to one file. It may be running."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    from cadewatch.backup import BackupError

    with refusing(BackupError, DatabaseError, ImproperlyConfigured, NoInstallation):
        require_installation()
        start_django()

        from cadewatch.backup.writing import back_up

        contents = back_up(file)
    click.echo(f"{file}: {contents.rows:,} rows and {contents.files:,} stored files.")
    click.echo("It holds the keys and patients' video, unencrypted: guard it as you do the server.")
