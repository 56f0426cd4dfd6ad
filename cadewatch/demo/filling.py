"""Plays the story through the use cases that a real installation runs."""

import io
import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

from django.utils import timezone
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from audit import trail
from audit.context import acting_as
from cadewatch.demo import story
from reports import store
from reports.issuing import issue_report
from reports.models import Report
from surveillance.access.rules import Role
from surveillance.accounts.models import User
from surveillance.analyses.running import run_pending
from surveillance.drift.versions import Selection
from surveillance.intake.models import Source
from surveillance.intake.scanning import scan_source
from surveillance.intake.sources import add_source
from surveillance.intake.worklist_table import import_worklist
from surveillance.registry.deployments import deploy, record_upgrade
from surveillance.registry.models import Product, Room, Site, SoftwareVersion, Unit, Vendor
from surveillance.registry.records import register
from surveillance.tables.writing import to_csv

ACTOR = "the demo"
ROLES = (Role.ADMINISTRATOR, Role.OFFICER, Role.REVIEWER, Role.AUDITOR)


def fill(home: Path) -> None:
    today, recorders = timezone.localdate(timezone=story.ZONE), home / "recorders"
    cases = story.cases(today)
    with ThreadPoolExecutor(2) as pool, _bar() as progress:
        drawn = pool.map(lambda case: case.draw(recorders), cases)
        list(progress.track(drawn, len(cases), description="Drawing synthetic recordings"))
    with acting_as(ACTOR):
        site = register(Site, name=story.SITE, time_zone=story.ZONE.key)
        upgrades = [_install(device, site, today, recorders) for device in story.DEVICES]
        import_worklist(io.BytesIO(to_csv(*story.worklist(cases))), Room.objects.all())
        with _bar() as progress:
            for source in progress.track(list(Source.objects.all()), description="Scanning the watched folders"):
                scan_source(source)
        with _bar() as progress:
            measuring = progress.add_task("Finding the devices' boxes", total=None)
            run_pending(lambda done, total: progress.update(measuring, completed=done, total=total))
        with _bar() as progress:
            for upgrade in progress.track(upgrades, description="Comparing versions and sealing"):
                issue_report(upgrade)


def hand_over(home: Path) -> Report:
    """Leave the first report, and the certificate that checks it, where a person will find them."""
    report = Report.objects.earliest("id")
    with acting_as(ACTOR):
        (home / "demo-report.pdf").write_bytes(store.download(report))
    (home / "demo-trust.pem").write_text(report.certificate)
    return report


def new_passwords() -> dict[str, str]:
    """By e-mail address, for an invented person in each role. They are shown once and kept nowhere."""
    passwords = {}
    with acting_as(ACTOR):
        for role in ROLES:
            email = f"{role.value}@demo.invalid"
            invented = User(email=email, name=f"Invented {role.value}", role=role, all_sites=True)
            user = User.objects.filter(email=email).first() or invented
            passwords[email] = secrets.token_hex(8)
            user.set_password(passwords[email])
            trail.save(user)
    return passwords


def _bar() -> Progress:
    """One for each stage, because a log that is no terminal gets a bar's line only when it ends."""
    return Progress("{task.description:32}", BarColumn(30), MofNCompleteColumn(), TimeElapsedColumn())


def _install(device: story.Device, site: Site, today: date, recorders: Path) -> Selection:
    product = register(Product, vendor=register(Vendor, name=device.vendor), name=device.product)
    old, new = (
        register(SoftwareVersion, product=product, name=name, draws_graphics=device.draws_graphics)
        for name in device.flagged_shares
    )
    room = register(Room, site=site, name=device.room)
    unit = register(Unit, product=product, serial_number="SYNTHETIC-1")
    deploy(unit, old, room, story.installed_at(today, 0))
    record_upgrade([unit], new, story.installed_at(today, 1))
    folder = str(recorders / device.room)
    add_source(name=f"Recorder in {device.room}", room=room, folder=folder, settle_s=0, silent_after_hours=0)
    return Selection(old, new)
