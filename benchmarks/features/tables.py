"""Importing and exporting tables. Each import is of rows that are all new."""

import re
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import IO

import numpy as np
from django.utils import timezone

from benchmarks.features import inputs
from benchmarks.features.catalogue import Bench, Costs, feature
from benchmarks.features.installation import filled, installed, new_room, on_records, upload
from benchmarks.features.measuring import call
from surveillance.analyses.imports import import_counts
from surveillance.analyses.models import Span
from surveillance.intake.models import Procedure
from surveillance.intake.worklist_table import import_worklist
from surveillance.lesions.imports import import_lesions
from surveillance.registry.models import Room
from surveillance.registry.tables import TABLES, import_records

A_DAY = 10


@on_records("export procedures")
def export_procedures(bench: Bench) -> Costs:
    officer = filled(bench).officer
    yield "API: CSV", call(lambda: officer.get("procedures/export/csv"))
    yield "page: xlsx", call(lambda: officer.open("/procedures/export/xlsx/"))


@on_records("export quality")
def export_quality(bench: Bench) -> Costs:
    officer = filled(bench).officer
    yield "API: CSV", call(lambda: officer.get("quality/export/csv"))
    yield "page: xlsx", call(lambda: officer.open("/quality/export/xlsx/"))


@on_records("export the trail")
def export_trail(bench: Bench) -> Costs:
    officer = filled(bench).officer
    yield "API: CSV, all", call(lambda: officer.get("trail/export/csv"))
    yield "page: xlsx, of one action", call(lambda: officer.open("/trail/export.xlsx", action="received"))


@feature("import lesions", 10, "rows")
def lesions(bench: Bench) -> Costs:
    filled(bench)

    def table(way: str) -> dict[str, object]:
        unmarked = Procedure.objects.filter(exclusion="lesion", lesion_marked=False).values_list("pk", flat=True)
        rows, ids = np.arange(bench.size), np.array(unmarked[: bench.size // 2])
        return {"procedure": ids[rows // 2], "lesion": 1 + rows % 2, "start": 10 + rows, "end": 30 + rows}

    yield from _imports(bench, table, lambda file: import_lesions(file, Procedure.objects.all()), "lesions", "lesions")


@feature("import a worklist", 50, "rows")
def worklist(bench: Bench) -> Costs:
    def table(way: str) -> dict[str, object]:
        found = {"procedure": ["Colonoscopy"] * bench.size, "lesion_seen": bench.rng.choice(["yes", "no"], bench.size)}
        return _slots(f"Worklist, {way}", bench.size) | found | inputs.people(bench.rng, bench.size)

    yield from _imports(
        bench, table, lambda file: import_worklist(file, Room.objects.all()), "worklist", "intake/worklist"
    )


@feature("import counts", 30, "rows")
def counts(bench: Bench) -> Costs:
    def table(way: str) -> dict[str, object]:
        found = inputs.counts(bench.rng, bench.size) | inputs.people(bench.rng, bench.size)
        return _slots(f"Counts, {way}", bench.size) | found | {"polyp_free": ["yes"] * bench.size}

    def run(file: IO[bytes]) -> None:
        import_counts(file, Room.objects.all(), "Invented", Span.WHOLE)

    yield from _imports(bench, table, run, "procedures", "procedures", instrument="Invented", span=Span.WHOLE)


@feature("import deployments", 10, "rows")
def deployments(bench: Bench) -> Costs:
    def table(way: str) -> dict[str, object]:
        own = [f"{way} {number}" for number in range(bench.size)]
        alike = {"site": way, "time_zone": "UTC", "vendor": way, "product": way, "version": "1", "from": "2025-01-01"}
        return {"room": own, "serial_number": own} | {name: [value] * bench.size for name, value in alike.items()}

    def run(file: IO[bytes]) -> None:
        import_records(TABLES["deployments"], file)

    yield from _imports(bench, table, run, "deployments", "registry/tables/deployments")


def _slots(name: str, rows: int) -> dict[str, object]:
    room, today = new_room(name), timezone.now().replace(hour=8, minute=0)
    times = (today - timedelta(days=1 + row // A_DAY, minutes=-45 * (row % A_DAY)) for row in range(rows))
    return {"room": [room.name] * rows, "started": [f"{at:%Y-%m-%d %H:%M}" for at in times]}


def _imports(
    bench: Bench, table: Callable[[str], dict], run: Callable[[IO[bytes]], object], api: str, page: str, **options: str
) -> Costs:
    administrator = installed().administrator

    def preview_and_confirm(path: Path) -> None:
        preview = administrator.submit(f"/{page}/import/", 200, **options, **upload(path)).content.decode()
        (fingerprint,) = re.findall(r'name="confirm" value="(\w+)"', preview)
        administrator.submit(f"/{page}/import/", confirm=fingerprint, **options, **upload(path))

    ways: dict[str, Callable[[Path], object]] = {
        "Python": lambda path: run(path.open("rb")),
        "API": lambda path: administrator.post(f"{api}/import", confirm=True, **options, **upload(path)),
        "page, with its preview": preview_and_confirm,
    }
    for way, send in ways.items():
        path = inputs.table(bench.folder / "table.csv", table(way))
        yield way, call(lambda: send(path))  # noqa: B023
