"""The `cadewatch` program: finds its commands and turns refusals into one line and exit 2."""

import atexit
import gc
import importlib
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from cadewatch import commands


class Commands(click.Group):
    """Imports only the command that was asked for, so that none pays for another's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command


@contextmanager
def refusing(*errors: type[Exception]) -> Iterator[None]:
    """Report these errors, and files that cannot be read or written, as bad input."""
    try:
        yield
    except errors as error:
        raise click.UsageError(str(error)) from error
    except OSError as error:
        raise click.UsageError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="cadewatch")
def program() -> None:
    """Post-market surveillance for AI polyp detectors in colonoscopy."""


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads spin as they start, and no matrix here is large.
    atexit.register(gc.freeze)  # Or Python walks every loaded library once more as it ends.
    try:
        status = program.main(prog_name="cadewatch", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        click.echo("cadewatch: " + " ".join(error.format_message().splitlines()), err=True)
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(130)
    sys.exit(status)
