"""Running an installation."""

from audit.models import Entry
from benchmarks.features.catalogue import Bench, Costs, feature
from benchmarks.features.installation import filled, installed, on_records
from benchmarks.features.measuring import command

HELP_S = 0.3


@feature("help")
def show_help(bench: Bench) -> Costs:
    yield "command", command("--help").within(HELP_S)


@feature("Django's start")
def start(bench: Bench) -> Costs:
    installed()
    yield "command: manage check", command("manage", "check")


@on_records("audit verify")
def verify(bench: Bench) -> Costs:
    filled(bench)
    yield "command", command("audit", "verify").noting(f"{Entry.objects.count():,} entries")


@on_records("backup and restore")
def backup(bench: Bench) -> Costs:
    """The recordings hold no video, so this is the cost of the tables. Restoring verifies too."""
    filled(bench)
    file = bench.folder / "backup.zip"
    yield "command: backup", command("backup", file).noting(f"{file.stat().st_size / 1e6:.0f} MB")
    yield "command: restore", command("restore", file, CADEWATCH_HOME=str(bench.folder / "restored"))
