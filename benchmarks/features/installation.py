"""The installation that the features share, and an officer and an administrator who use it."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from django.contrib.auth.hashers import make_password
from django.core.cache import cache
from django.core.management import call_command
from django.db import connection
from django.http import HttpResponse
from django.test import Client
from django.utils import timezone

from audit.signatures import Signer
from benchmarks.features.catalogue import Bench, feature
from benchmarks.features.measuring import apart
from benchmarks.scale.network import YEARS, Station, saved
from benchmarks.scale.procedures import FINDINGS, PATTERNS, add_procedures
from reports.seals import current_seal
from surveillance.accounts.models import User
from surveillance.accounts.tokens import issue_token
from surveillance.intake.models import Source
from surveillance.registry.models import Deployment, Product, Room, Site, SoftwareVersion, Unit, Vendor

PASSWORD = "invented for the benchmark"
UNITS, PROCEDURES = 4, 500
on_records = partial(feature, size=PROCEDURES, unit="procedures")
"""For a feature whose input is the installation's procedures."""


@dataclass(frozen=True)
class Person:
    """Each request fails loudly unless it succeeds, so that no refusal is ever timed."""

    user: User
    browser: Client
    program: Client

    @property
    def signer(self) -> Signer:
        return Signer(self.user)

    def open(self, path: str, **query: object) -> bytes:
        return _expect(self.browser.get(path, query, follow=True), 200).getvalue()

    def submit(self, path: str, answer: int = 302, **values: object) -> HttpResponse:
        """A form that is accepted sends the browser on."""
        return _expect(self.browser.post(path, values), answer)

    def get(self, path: str, **query: object) -> bytes:
        return _expect(self.program.get(f"/api/v1/{path}/", query), 200).getvalue()

    def post(self, path: str, /, **values: object) -> Any:
        return _expect(self.program.post(f"/api/v1/{path}/", values), 200, 201).json()


@dataclass(frozen=True)
class Installation:
    officer: Person
    administrator: Person
    site: Site
    old: SoftwareVersion
    new: SoftwareVersion


def installed() -> Installation:
    if not connection.introspection.table_names():
        apart(_install)
    cache.clear()
    old, new = SoftwareVersion.objects.order_by("id")[:2]
    return Installation(_signed_in("officer"), _signed_in("administrator"), Site.objects.earliest("id"), old, new)


def filled(bench: Bench) -> Installation:
    """With 500 or 5,000 procedures or so that count, on two versions over two years, and others that do not."""
    installation = installed()
    if not Source.objects.filter(pk=1, arrivals__isnull=False).exists():
        apart(partial(_fill, PROCEDURES * bench.times))
    return installation


def new_room(name: str) -> Room:
    """At a site of its own, with a unit that has been there for two years."""
    room = saved(Room(site=saved(Site(name=name, time_zone="UTC")), name=name))
    version = SoftwareVersion.objects.get(name="Other")
    unit = saved(Unit(product=version.product, serial_number=name))
    saved(Deployment(unit=unit, version=version, room=room, started_at=timezone.now() - YEARS))
    return room


def upload(path: Path) -> dict[str, object]:
    return {"file": path.open("rb")}


def _expect(response: Any, *statuses: int) -> Any:
    assert response.status_code in statuses, (response.status_code, response.getvalue()[-3000:])
    return response


def _signed_in(role: str) -> Person:
    user, browser = User.objects.get(role=role), Client(SERVER_NAME="localhost")
    browser.force_login(user)
    token = issue_token(user, "Benchmark")
    return Person(user, browser, Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {token}"}))


def _install() -> None:
    call_command("migrate", verbosity=0)
    current_seal()
    password, vendor = make_password(PASSWORD), saved(Vendor(name="Invented"))
    for role in ("officer", "administrator", "reviewer"):
        saved(User(email=f"{role}@example.org", name=f"Invented {role}", role=role, all_sites=True, password=password))
    site, product = saved(Site(name="Hospital", time_zone="UTC")), saved(Product(vendor=vendor, name="Alder"))
    old, new = (saved(SoftwareVersion(product=product, name=name, declared_rate=3.5)) for name in ("2.0", "3.0"))
    saved(SoftwareVersion(product=saved(Product(vendor=vendor, name="Birch")), name="Other"))
    first, upgraded = timezone.now() - YEARS, timezone.now() - YEARS / 2
    for number in range(UNITS):
        room, unit = (
            saved(Room(site=site, name=f"Room {number}")),
            Unit(product=product, serial_number=f"SN{number:05}"),
        )
        saved(Deployment(unit=saved(unit), version=old, room=room, started_at=first, ended_at=upgraded))
        saved(Deployment(unit=unit, version=new, room=room, started_at=upgraded))
        saved(Source(name=f"Recorder {number}", room=room, folder=f"/recorders/{number}", silent_after_hours=0))


def _fill(counted: int) -> None:
    sources = Source.objects.order_by("id")[:UNITS]
    stations = [Station(one, list(Deployment.objects.filter(room=one.room).order_by("started_at"))) for one in sources]
    # A periodic report covers 24 calendar months at most, and so misses the first weeks.
    add_procedures(stations, PATTERNS + round(1.06 * counted / FINDINGS[""][0]))
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
