"""Plays the story through the use cases that a real installation runs."""

import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

from django.utils import timezone
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from audit.context import acting_as
from cadewatch.demo import officer, people, story
from reports import store
from reports.models import Report
from surveillance.analyses.running import run_pending
from surveillance.intake.models import Source
from surveillance.intake.scanning import scan_source
from surveillance.intake.sources import add_source
from surveillance.intake.worklist_table import import_worklist
from surveillance.registry.deployments import deploy, record_upgrade
from surveillance.registry.models import Contact, Product, Room, Site, SoftwareVersion, Unit, Vendor
from surveillance.registry.records import register
from surveillance.tables.writing import to_csv


def fill(home: Path) -> None:
    today, recorders = timezone.localdate(timezone=story.ZONE), home / "recorders"
    cases = story.cases(today)
    with ThreadPoolExecutor(2) as pool, _bar() as progress:
        drawn = pool.map(lambda case: case.draw(recorders), cases)
        list(progress.track(drawn, len(cases), description="Drawing synthetic recordings"))
    with acting_as(story.ACTOR):
        site = register(Site, name=story.SITE, time_zone=story.ZONE.key)
        signer = people.signer()
        officer.plan_ahead(signer, site)
        for device in story.DEVICES:
            _install(device, site, today, recorders)
        import_worklist(io.BytesIO(to_csv(*story.worklist(cases))), Room.objects.all())
        with _bar() as progress:
            for source in progress.track(list(Source.objects.all()), description="Scanning the watched folders"):
                scan_source(source)
        with _bar() as progress:
            measuring = progress.add_task("Finding the devices' boxes", total=None)
            run_pending(lambda done, total: progress.update(measuring, completed=done, total=total))
        duties: list[Callable[[], None]] = [
            lambda: officer.start_watching(signer, site),
            lambda: officer.handle_alerts(signer, today),
            lambda: officer.issue_reports(signer),
            officer.ask_for_review,
        ]
        with _bar() as progress:
            for duty in progress.track(duties, description="Watching, deciding and sealing"):
                duty()


def hand_over(home: Path) -> Report:
    """Leave the first report, and the certificate that checks it, where a person will find them."""
    report = Report.objects.earliest("id")
    with acting_as(story.ACTOR):
        (home / "demo-report.pdf").write_bytes(store.download(report))
    (home / "demo-trust.pem").write_text(report.certificate)
    return report


def _bar() -> Progress:
    """One for each stage, because a log that is no terminal gets a bar's line only when it ends."""
    return Progress("{task.description:32}", BarColumn(30), MofNCompleteColumn(), TimeElapsedColumn())


def _install(device: story.Device, site: Site, today: date, recorders: Path) -> None:
    vendor = register(Vendor, name=device.vendor)
    register(Contact, vendor=vendor, name="Invented contact", email=f"{device.product.lower()}@demo.invalid")
    product = register(Product, vendor=vendor, name=device.product)
    old, new = (
        register(SoftwareVersion, product=product, name=name, draws_graphics=device.draws_graphics, declared_rate=8)
        for name in device.flagged_shares
    )
    room = register(Room, site=site, name=device.room)
    unit = register(Unit, product=product, serial_number="SYNTHETIC-1")
    deploy(unit, old, room, story.installed_at(today, 0))
    record_upgrade([unit], new, story.installed_at(today, 1))
    folder = str(recorders / device.room)
    add_source(name=f"Recorder in {device.room}", room=room, folder=folder, settle_s=0, silent_after_hours=0)
