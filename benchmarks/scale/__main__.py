"""Seeds a large network, and times its pages, its monitors and the verification of its trail.

    python -m benchmarks.scale seed HOME [--database postgres://...] [--procedures 100000] [--units 500]
    python -m benchmarks.scale pages HOME [--smaller OTHER_HOME]
    python -m benchmarks.scale monitors HOME
    python -m benchmarks.scale verify HOME [--only chain]

The network stays in HOME and its database, which is SQLite unless an empty PostgreSQL one is named, as a superuser.
On SQLite the target is a tenth of the default size. Each timing exits with 1 if it misses its target.
"""

import logging
import os
import sys
from pathlib import Path

import click

from cadewatch.home import isolate, start_django

SEEDED = click.Path(exists=True, file_okay=False, path_type=Path)


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("home", type=click.Path(path_type=Path))
@click.option("--database", default="", help="Its URL.")
@click.option("--procedures", default=100_000, help="Each has about 100 events.")
@click.option("--units", default=500, help="A site has ten on average.")
def seed(home: Path, database: str, procedures: int, units: int) -> None:
    home.mkdir(mode=0o700, parents=True)
    (home / "database.txt").write_text(database)
    start(home)
    from benchmarks.scale import seeding

    seeding.seed(procedures, units)


@main.command()
@click.argument("home", type=SEEDED)
@click.option("--smaller", type=SEEDED, help="A smaller network that has been timed, to compare query counts with.")
@click.option("--only", default="", help="A regular expression that picks addresses.")
def pages(home: Path, smaller: Path | None, only: str) -> None:
    start(home)
    from benchmarks.scale import timing

    sys.exit(not timing.time_all(home, smaller, only))


@main.command()
@click.argument("home", type=SEEDED)
def monitors(home: Path) -> None:
    start(home)
    from benchmarks.scale import arrivals

    sys.exit(not arrivals.time_all())


@main.command()
@click.argument("home", type=SEEDED)
@click.option("--only", default="", help="A regular expression that picks checks.")
def verify(home: Path, only: str) -> None:
    start(home)
    from benchmarks.scale import checks

    sys.exit(not checks.time_all(only))


def start(home: Path) -> None:
    """Tasks go to a broker that no worker reads, and mail nowhere."""
    isolate(home)
    os.environ |= {
        "DATABASE_URL": (home / "database.txt").read_text(),
        "CELERY_BROKER_URL": "memory://localhost/",
        "EMAIL_URL": "dummymail://",
        "CADEWATCH_REQUESTS_PER_MINUTE": str(10**6),
    }
    start_django(migrate=True)
    logging.captureWarnings(True)


if __name__ == "__main__":
    main()
