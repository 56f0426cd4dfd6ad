"""Times a periodic report and a comparison, from the records to a sealed PDF, and gives their sizes.

    python -m benchmarks.report_speed [--procedures 5000] [--keep FOLDER]

The procedures span a year and two versions, and have image quality, endoscopists and bowel preparation.
"""

import tempfile
import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

import click
import numpy as np

from cadewatch.home import isolate, start_django

FIRST = datetime(2025, 1, 1, tzinfo=UTC)


@click.command()
@click.option("--procedures", default=5000)
@click.option("--keep", type=click.Path(exists=True, path_type=Path), help="A folder for the PDFs.")
def main(procedures: int, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch, "home"))
        start_django(migrate=True)
        time_reports(*seed(procedures), keep)


def seed(procedures: int) -> tuple[Any, Any]:
    """One procedure is stored by the real path. The others are its rows, with other counts."""
    from surveillance.analyses.models import QualityTally, Tally
    from surveillance.intake.models import Procedure
    from surveillance.registry import models as m
    from surveillance.registry.deployments import deploy, record_upgrade
    from surveillance.registry.records import register
    from tests.surveillance.analyses.made import make_procedures

    product = register(m.Product, vendor=register(m.Vendor, name="Invented Ltd"), name="Invented")
    old, new = (register(m.SoftwareVersion, product=product, name=name, declared_rate=4) for name in ("1.0", "2.0"))
    room = register(m.Room, site=register(m.Site, name="Invented site", time_zone="UTC"), name="Room")
    unit = register(m.Unit, product=product, serial_number="SYNTHETIC-1")
    deploy(unit, old, room, FIRST)
    record_upgrade([unit], new, FIRST + timedelta(days=182))
    (model,) = make_procedures(room, FIRST, [300], frames=12_000)
    tally, quality, rng = Tally.objects.get(), QualityTally.objects.get(), np.random.default_rng(1)
    deployments, rows = [version.deployments.get() for version in (old, new)], []
    for n in range(2, procedures + 1):
        at = FIRST + timedelta(days=364) * n / procedures
        upgraded, frames = at >= deployments[1].started_at, int(rng.integers(9_000, 25_000))
        flagged = min(frames, int(rng.gamma(4, (0.033 if upgraded else 0.03) / 4) * frames))
        who = {"endoscopist": f"E-{rng.integers(20)}", "bowel_prep": int(rng.integers(5, 10))}
        events = {
            f"events{name}": flagged // k for name, k in (("", 9), ("_half_s", 40), ("_one_s", 90), ("_two_s", 300))
        }
        counts = {"frames": frames, "seconds": frames / 30, "flagged_frames": flagged, "boxes": flagged + 9, **events}
        rows += [
            copy(model, id=n, video_id=None, started_at=at, deployment_id=deployments[upgraded].pk, **who),
            copy(tally, id=n, procedure_id=n, **counts),
            copy(quality, id=n, tally_id=n, objective=rng.uniform(2.5, 5), cleansing=rng.uniform(2.5, 5)),
        ]
    for place, table in enumerate((Procedure, Tally, QualityTally)):
        table.objects.bulk_create(rows[place::3])
    return old, new


def copy(record: Any, **changes: Any) -> Any:
    return type(record)(**{f.attname: getattr(record, f.attname) for f in record._meta.concrete_fields} | changes)


def time_reports(old: Any, new: Any, keep: Path | None) -> None:
    from django.core.cache import cache

    from audit.signatures import Signer
    from reports import store
    from reports.drafting import draft_report
    from reports.issuing import sign_draft
    from reports.orders import Order
    from reports.seals import current_seal
    from reports.verification import verify_report
    from surveillance.accounts.models import User

    signer = Signer(User.objects.create(email="timer@example.org", name="Invented officer", role="officer"))
    orders = {
        "Periodic, a process's first": Order(
            "periodic", old.product, date(2025, 1, 1), date(2025, 12, 1), internal=True
        ),
        "Periodic": Order("periodic", old.product, date(2025, 1, 1), date(2025, 12, 1)),
        "Comparison": Order("comparison", reference=old, compared=new),
    }
    trusted = [current_seal().certificate]
    print("| Report | Procedures | Draft, s | Sign and seal, s | Verify, s | MB |\n|---|---|---|---|---|---|")
    for name, order in orders.items():
        cache.clear()
        clock = [time.perf_counter()]
        draft = draft_report(order)
        clock.append(time.perf_counter())
        report = sign_draft(draft, signer, draft.sha256)
        clock.append(time.perf_counter())
        pdf = store.read(report)
        assert verify_report(pdf, trusted).passed
        times = " | ".join(f"{step:.2f}" for step in np.diff([*clock, time.perf_counter()]))
        print(f"| {name} | {report.counted.count():,} | {times} | {len(pdf) / 1e6:.2f} |", flush=True)
        if keep:
            (keep / f"{order.kind}.pdf").write_bytes(pdf)


if __name__ == "__main__":
    main()
