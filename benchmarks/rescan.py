"""Times the rescan of an unchanged folder, laid out as a recorder does it: a subfolder for each file.

    python benchmarks/rescan.py [--files 50000]

It runs in a throw-away home; under .ci/with-servers, on PostgreSQL.
"""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import click

from cadewatch.home import isolate, start_django


@click.command()
@click.option("--files", default=50_000)
def main(files: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch, "home"))
        os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
        start_django(migrate=True)
        measure(Path(scratch, "recorder"), files)


def measure(folder: Path, files: int) -> None:
    from surveillance.intake.models import Outcome
    from surveillance.intake.scanning import scan_source
    from surveillance.intake.sources import add_source
    from surveillance.registry.models import Room, Site
    from surveillance.registry.records import register

    for number in range(files):
        (folder / f"20260304_100000_{number}").mkdir(parents=True)
        (folder / f"20260304_100000_{number}" / "V0001.mp4").write_bytes(b"x")
    room = register(Room, site=register(Site, name="Invented", time_zone="UTC"), name="1")
    source = add_source(name="Recorder", room=room, folder=str(folder), settle_s=3600)
    scan_source(source)
    # As they stand once they are taken, without the hours that taking them would cost.
    assert source.arrivals.update(outcome=Outcome.TAKEN) == files

    opened = []
    sys.addaudithook(lambda event, details: event == "open" and str(folder) in str(details[0]) and opened.append(1))
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        scan_source(source)
        seconds.append(time.perf_counter() - began)
    assert source.arrivals.filter(outcome=Outcome.TAKEN).count() == files and not source.trouble
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{files:,} files: {', '.join(f'{s:.2f}' for s in seconds)} s; {len(opened)} opened; peak {peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
