"""An invented registry: sites of very different sizes, whose units were each upgraded twice in two years."""

import random
from bisect import bisect_right
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

import numpy as np
from django.db.models import Model
from django.utils import timezone

from audit import trail
from surveillance.accounts.models import User
from surveillance.intake.models import Source
from surveillance.registry.models import Contact, Deployment, Product, Room, Site, SoftwareVersion, Unit, Vendor

YEARS = timedelta(days=730)
# Each product's share of the sites, and the FPD of its versions in percent.
PRODUCTS = {"Alder": (0.55, (2.7, 2.7, 3.3)), "Birch": (0.3, (3.2, 2.7, 2.7)), "Cedar": (0.15, (2.6, 3.6, 2.8))}
ZONES = ("Europe/Berlin", "Europe/London", "Europe/Lisbon")
M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Station:
    """A room with its recorder and its unit."""

    source: Source
    deployments: list[Deployment]

    def deployment_at(self, moment: datetime) -> Deployment:
        return self.deployments[bisect_right(self.deployments, moment, key=lambda one: one.started_at) - 1]


def saved(record: M, **related: object) -> M:
    trail.save(record, related=related)
    return record


def usual_percent(version: SoftwareVersion) -> float:
    return PRODUCTS[version.product.name][1][int(version.name[0]) - 1]


def register_network(units: int) -> list[Station]:
    """The first site is the largest, with about an eighth of the units of a full network."""
    first, chance, stations = timezone.now() - YEARS, random.Random(1), []
    products = [_product(name) for name in PRODUCTS]
    sizes = np.arange(1, max(2, units // 10) + 1) ** -0.7
    with trail.transaction():
        for role in ("administrator", "officer", "auditor", "reviewer"):
            _person(role, role)
        for number, rooms in enumerate(np.diff(np.round(np.cumsum([0, *sizes]) / sizes.sum() * units)), 1):
            site = saved(Site(name=f"Hospital {number}", time_zone=ZONES[number % len(ZONES)]))
            for name in ("officer", "reviewer", "second reviewer"):
                _person(f"{name} {number}", name.split()[-1], site)
            drawn = chance.choices(products, [share for share, _ in PRODUCTS.values()])[0]
            versions = products[number - 1] if number <= len(products) else drawn
            starts = [first, *(first + YEARS * chance.uniform(part, part + 0.15) for part in (0.3, 0.65))]
            stations += (_station(site, room + 1, versions, starts) for room in range(int(rooms)))
    return stations


def _product(name: str) -> list[SoftwareVersion]:
    vendor = saved(Vendor(name=f"{name} Medical"))
    saved(Contact(vendor=vendor, name="Vigilance", email=f"vigilance@{name.lower()}.example.org"))
    saved(User(email=f"{name.lower()}@example.org", name=f"{name} vendor", role="vendor", vendor=vendor))
    product = saved(Product(vendor=vendor, name=name))
    return [saved(SoftwareVersion(product=product, name=f"{number}.0", declared_rate=3.5)) for number in (1, 2, 3)]


def _person(name: str, role: str, site: Site | None = None) -> None:
    person = User(email=f"{name.replace(' ', '.')}@example.org", name=name.capitalize(), role=role, all_sites=not site)
    saved(person, sites=[site] if site else [])


def _station(site: Site, number: int, versions: list[SoftwareVersion], starts: list[datetime]) -> Station:
    room = saved(Room(site=site, name=f"Room {number}"))
    unit = saved(Unit(product=versions[0].product, serial_number=f"SN{room.pk:05}"))
    source = Source(name=f"Recorder {room.pk}", room=room, folder=f"/recorders/{room.pk}", silent_after_hours=0)
    spans = zip(versions, starts, [*starts[1:], None], strict=True)
    ran = [Deployment(unit=unit, version=one, room=room, started_at=start, ended_at=end) for one, start, end in spans]
    return Station(saved(source), [*map(saved, ran)])
