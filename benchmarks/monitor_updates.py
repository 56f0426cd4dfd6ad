"""Times how long a new analysis takes to update its monitors on a large network, and the officer's pages there.

    .ci/with-servers python -m benchmarks.monitor_updates [--procedures 100000] [--units 500]

The hard case: every unit is at one site, and three in five run one version, whose stream so holds a third of the
procedures. That version has a declared rate and, in its last procedures, a rise whose alert is open.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.pipeline.pages import seed
from cadewatch.home import isolate, start_django

RISEN = 150


@click.command()
@click.option("--procedures", default=100_000)
@click.option("--units", default=500)
@click.option("--repeats", default=10)
def main(procedures: int, units: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch, "home"))
        os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
        start_django(migrate=True)
        seed(procedures, 5, units)
        officer, waiting = start_watching(repeats)
        print("| Task | Median, ms | Slowest, ms |\n|---|---|---|")
        time_updates(waiting)
        time_pages(officer, repeats)


def start_watching(repeats: int) -> tuple[Any, dict[str, list[Any]]]:
    """Gives an officer, and procedures that are held back so that their analyses can arrive."""
    from django.db import connection, transaction

    from audit import signatures, trail
    from cadewatch.celery import app
    from surveillance.accounts.models import User
    from surveillance.analyses.models import Tally
    from surveillance.intake.models import Procedure
    from surveillance.monitoring.updating import catch_up
    from surveillance.plans.baselines import propose, sign_baseline
    from surveillance.plans.plans import sign_plan
    from surveillance.registry.models import Deployment, Room, Site, SoftwareVersion, Unit

    app.conf.broker_url = "memory://localhost/"
    site, version = Site.objects.get(pk=1), SoftwareVersion.objects.get(pk=1)
    Room.objects.update(site=site)
    Deployment.objects.filter(version__in=[2, 3]).update(version=version)
    SoftwareVersion.objects.update(declared_rate=10)
    own = list(Procedure.objects.filter(exclusion="", deployment__version=version).order_by("started_at"))
    rng, risen = np.random.default_rng(1), {one.pk for one in own[-RISEN:]}
    tallies = Tally.objects.filter(span="whole").values_list("pk", "procedure")
    counts = [(int(rng.gamma(4, 150 * (1 + 2 * (procedure in risen)))), pk) for pk, procedure in tallies]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {Tally._meta.db_table} SET flagged_frames = %s WHERE id = %s", counts)
    middle = len(own) // 2
    waiting = {"A new analysis": own[-repeats:], "One that is a year late": own[middle : middle + repeats]}
    Procedure.objects.filter(pk__in=[one.pk for some in waiting.values() for one in some]).update(exclusion="pending")
    officer = User(email="officer@example.org", name="Timer", role="officer")
    trail.save(officer)
    signer = signatures.Signer(officer)
    sign_plan(signer, site, baseline_procedures=30, baseline_endoscopists=1)
    for unit in Unit.objects.all():
        sign_baseline(signer, propose(unit, site))
    catch_up()
    connection.cursor().execute("ANALYZE")
    return officer, waiting


def time_updates(waiting: dict[str, list[Any]]) -> None:
    from audit import trail
    from surveillance.analyses.signals import counts_changed
    from surveillance.intake.models import Procedure
    from surveillance.monitoring import tasks

    def arrive(procedure: Procedure) -> None:
        with trail.transaction():
            Procedure.objects.filter(pk=procedure.pk).update(exclusion="")
            counts_changed.send(Procedure, procedure=procedure)
        tasks.update_monitors()

    for name, procedures in waiting.items():
        report(name, [lambda one=one: arrive(one) for one in procedures])


def time_pages(officer: Any, repeats: int) -> None:
    from django.core.cache import cache
    from django.test import Client

    import cadewatch.wsgi  # noqa: F401  The process is set up as the web server's is.
    from surveillance.monitoring.models import Alert, Stream

    client = Client(headers={"host": "localhost"})
    client.force_login(officer)
    alert, stream = Alert.objects.filter(kind="rise").latest("began_at"), Stream.objects.get(version=1)
    urls = ["/", "/monitoring/", "/monitoring/charts/", "/monitoring/sites/1/units/1/", stream.get_absolute_url()]
    urls += ["/alerts/", alert.get_absolute_url(), "/plans/", "/plans/sites/1/sign/", "/plans/baselines/"]
    urls += ["/plans/sites/1/units/1/baseline/"]
    names = ("monitoring/units", "alerts", f"alerts/{alert.pk}", "baselines", f"streams/{stream.pk}/points")
    urls += [f"/api/v1/{name}/" for name in names]

    def get(url: str) -> None:
        cache.clear()  # So that every chart is drawn.
        if (status := client.get(url).status_code) != 200:
            raise click.ClickException(f"{url} answers {status}")

    for url in urls:
        get(url)
        report(f"`{url}`", [lambda url=url: get(url)] * repeats)
    print(f"\nThe version's stream has {stream.points.count():,} points.")


def report(name: str, runs: list[Callable[..., None]]) -> None:
    taken = []
    for run in runs:
        began = time.perf_counter()
        run()
        taken.append(1000 * (time.perf_counter() - began))
    print(f"| {name} | {statistics.median(taken):.0f} | {max(taken):.0f} |", flush=True)


if __name__ == "__main__":
    main()
