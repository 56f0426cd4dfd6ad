import json

import click

from cadewatch.cli import refusing
from cadewatch.home import NoInstallation, require_installation, start_django


@click.group()
def command() -> None:
    """Check the audit trail."""


@command.command()
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def verify(as_json: bool) -> None:
    """Exit 0 only when the trail and what it covers are whole."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    with refusing(DatabaseError, ImproperlyConfigured, NoInstallation):
        require_installation()
        start_django()

        from audit import verification
        from audit.models import Entry

        problems = list(verification.problems())
        entries = Entry.objects.count()
    if as_json:
        click.echo(json.dumps({"whole": not problems, "entries": entries, "problems": problems}))
    elif problems:
        click.echo("\n".join(["The audit trail is NOT whole.", *problems]))
    else:
        click.echo(f"The audit trail is whole: {entries} entries. Checked: {', '.join(verification.checks)}.")
    click.get_current_context().exit(1 if problems else 0)
