"""Times the pages and API of comparisons, upgrades and lesions on a large network.

    .ci/with-servers python -m benchmarks.comparison_pages [--procedures 100000] [--units 500] [--marked 1000]

Every unit is upgraded halfway. The first table is the work that is done once, or by a worker.
"""

import os
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from benchmarks.pipeline.pages import FIRST, seed, slowest_ms
from cadewatch.home import isolate, start_django

HALFWAY = FIRST + timedelta(days=365)
QUESTIONS = (
    "/versions/?reference=1&compared=2",
    "/sites/?reference=1&compared=2&product=1",
    "/periods/?product=1&until=2024-12-30&compared_since=2024-12-31",
)


@click.command()
@click.option("--procedures", default=100_000)
@click.option("--units", default=500)
@click.option("--marked", default=1000, help="Procedures with a marked lesion.")
@click.option("--repeats", default=20)
def main(procedures: int, units: int, marked: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch, "home"))
        os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
        start_django(migrate=True)
        seed(procedures, 1, units)
        upgrade_and_mark(marked)
        measure(repeats)


def upgrade_and_mark(marked: int) -> None:
    from django.db.models import F

    from surveillance.analyses.models import Tally
    from surveillance.intake.models import Procedure
    from surveillance.lesions.marking import mark_interval
    from surveillance.registry.models import Deployment

    for old in list(Deployment.objects.all()):
        Deployment.objects.filter(pk=old.pk).update(ended_at=HALFWAY)
        new = Deployment.objects.create(
            unit=old.unit, room=old.room, version_id=old.version_id % 5 + 1, started_at=HALFWAY
        )
        old.procedures.filter(started_at__gte=HALFWAY).update(deployment=new)
    Tally.objects.update(flagged_frames=100 + F("procedure_id") * 7919 % 997, boxes=2000)
    for procedure in Procedure.objects.filter(exclusion="lesion").order_by("?")[:marked]:
        mark_interval(procedure, 290, 310)


def measure(repeats: int) -> None:
    from django.test import Client

    import cadewatch.wsgi  # noqa: F401  The process is set up as the web server's is.
    from audit import trail
    from surveillance.accounts.models import User
    from surveillance.drift.models import Decision, Upgrade
    from surveillance.drift.tasks import sweep

    user = User(email="timer@example.org", name="Timer", role="officer")
    trail.save(user)
    client = Client(headers={"host": "localhost"})
    client.force_login(user)
    print("| Once | s |\n|---|---|")
    print(f"| Opening and deciding every upgrade | {seconds(sweep)} |")
    for question in QUESTIONS:
        print(
            f"| `/api/v1/comparisons{question}` | {seconds(client.get, f'/api/v1/comparisons{question}')} |", flush=True
        )
    print(f"\n{Decision.objects.count()} of {Upgrade.objects.count()} upgrades are decided.\n")
    urls = [f"/api/v1/comparisons{question}" for question in QUESTIONS]
    urls += [f"/compare{question}".replace("versions/", "") for question in QUESTIONS]
    urls += ["/compare/", "/compare/replays/", "/compare/upgrades/", "/compare/upgrades/1/", "/lesions/"]
    urls += [f"/api/v1/{path}" for path in ("upgrades/", "upgrades/1/evidence/", "replays/", "lesions/")]
    print("| Address | ms at the 95th percentile |\n|---|---|")
    for url in [*urls, "/api/v1/lesions/detection/?version=1"]:
        print(f"| `{url}` | {slowest_ms(client, url, repeats)} |", flush=True)


def seconds(work: Callable[..., Any], *args: Any) -> str:
    began = time.perf_counter()
    work(*args)
    return f"{time.perf_counter() - began:.1f}"


if __name__ == "__main__":
    main()
