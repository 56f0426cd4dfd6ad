"""Times the procedure lists, the inbox, the first page and the quality pages on a large network.

    .ci/with-servers python -m benchmarks.pipeline.pages [--procedures 100000] [--events 100] [--units 500]

One procedure is stored by the real path, and the database then copies its rows. Without .ci/with-servers it runs on
SQLite, for which the target is a tenth of these sizes.
"""

import os
import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import click

from cadewatch.home import isolate, start_django

FIRST = datetime(2024, 1, 1, tzinfo=UTC)
VERSIONS, UNITS_A_SITE = 5, 10
# Of every twenty procedures, five have a lesion and one waits in the inbox.
EXCLUSIONS = ["lesion"] * 5 + ["unknown_finding"] + [""] * 14


@click.command()
@click.option("--procedures", default=100_000)
@click.option("--events", default=100, help="In each procedure.")
@click.option("--units", default=500)
@click.option("--repeats", default=20)
def main(procedures: int, events: int, units: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch, "home"))
        os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
        start_django(migrate=True)
        seed(procedures, events, units)
        time_pages(procedures, repeats)


def deploy_units(count: int) -> list[Any]:
    from surveillance.registry import models as m
    from surveillance.registry.deployments import deploy
    from surveillance.registry.records import register

    product = register(m.Product, vendor=register(m.Vendor, name="Invented"), name="Invented")
    versions = [register(m.SoftwareVersion, product=product, name=str(number)) for number in range(VERSIONS)]
    sites = [register(m.Site, name=f"Site {number}", time_zone="UTC") for number in range(-(-count // UNITS_A_SITE))]
    deployments = []
    for number in range(count):
        room = register(m.Room, site=sites[number // UNITS_A_SITE], name=f"Room {number}")
        unit = register(m.Unit, product=product, serial_number=str(number))
        deployments += deploy(unit, versions[number % VERSIONS], room, FIRST).deployments
    return deployments


def seed(procedures: int, events: int, units: int) -> None:
    from django.db import connection, transaction

    from surveillance.analyses import models as m
    from surveillance.intake.models import Procedure, Video
    from tests.surveillance.analyses.made import make_procedures

    deployments = deploy_units(units)
    make_procedures(deployments[0].room, FIRST, [10 * events], frames=18_000, events=events, withdrawal_start_s=200)
    step, moment = timedelta(days=730) / procedures, connection.ops.adapt_datetimefield_value
    plan = [
        (n, moment(FIRST + n * step), (ran := deployments[n % units]).room_id, ran.pk, EXCLUSIONS[n // units % 20])
        for n in range(2, procedures + 1)
    ]
    key, tally = "CAST(n AS TEXT)", "2 * (n - 1) + t.id"
    copies: dict[Any, dict[str, str]] = {
        Video: {"id": "n", "key": key, "room_id": "room"},
        Procedure: {"id": "n", "video_id": "n", "started_at": "at", "room_id": "room", "deployment_id": "deployment"}
        | {"exclusion": "why"},
        m.Analysis: {"id": "n", "video_id": "n", "recordings_key": key},
        m.Scoring: {"id": "n", "video_id": "n", "recordings_key": key},
        m.Job: {"id": "n", "video_id": "n", "recordings_key": key, "analysis_id": "n"},
        m.Tally: {"id": tally, "procedure_id": "n", "analysis_id": "n"},
        m.QualityTally: {"id": tally, "tally_id": tally, "scoring_id": "n"},
        m.Event: {"id": f"{events} * (n - 1) + t.id", "analysis_id": "n"},
    }
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("CREATE TEMPORARY TABLE plan (n int, at timestamptz, room int, deployment int, why text)")
        cursor.executemany("INSERT INTO plan VALUES (%s, %s, %s, %s, %s)", plan)
        for model, changed in copies.items():
            table, columns = model._meta.db_table, [field.column for field in model._meta.concrete_fields]
            names = ", ".join(f'"{column}"' for column in columns)
            values = ", ".join(changed.get(column, f't."{column}"') for column in columns)
            cursor.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM plan, {table} t ORDER BY 1")
    connection.cursor().execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "ANALYZE")


def time_pages(procedures: int, repeats: int) -> None:
    from django.test import Client

    import cadewatch.wsgi  # noqa: F401  The process is set up as the web server's is.
    from audit import trail
    from surveillance.accounts.models import User

    period = "since=2024-06-01&until=2025-06-01"
    filters = ["", "?standing=counts", "?version=2", "?site=1", "?unit=3", f"?{period}", "?page=last"]
    urls = [f"{path}{query}" for path in ("/procedures/", "/api/v1/procedures/") for query in filters]
    urls[filters.index("?page=last")] = f"/procedures/?page={procedures}"
    urls += ["/", "/inbox/", "/api/v1/procedures/inbox/", "/api/v1/analyses/", "/instruments/"]
    urls += ["/quality/", f"/quality/?{period}", "/api/v1/quality/versions/"]
    urls += [f"{path}/{procedures}/" for path in ("/procedures", "/api/v1/procedures", "/api/v1/quality")]
    urls += [f"/api/v1/procedures/{procedures}/events/"]
    clients = []
    for sites in ([], [1]):
        user = User(email=f"{len(sites)}@example.org", name="Timer", role="officer", all_sites=not sites)
        trail.save(user, related={"sites": sites})
        clients.append(Client(headers={"host": "localhost"}))
        clients[-1].force_login(user)
    print("| Address | Every site, ms at the 95th percentile | One site |\n|---|---|---|")
    for url in urls:
        print(f"| `{url}` | {' | '.join(slowest_ms(client, url, repeats) for client in clients)} |", flush=True)


def slowest_ms(client: Any, url: str, repeats: int) -> str:
    if (status := client.get(url).status_code) != 200:
        return f"answers {status}"
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        client.get(url)
        seconds.append(time.perf_counter() - began)
    return f"{1000 * statistics.quantiles(seconds, n=20, method='inclusive')[-1]:.0f}"


if __name__ == "__main__":
    main()
