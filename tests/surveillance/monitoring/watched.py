"""A site under watch, with procedures put on record by the real import of counts."""

import io
from datetime import UTC, datetime, timedelta

from django.utils import timezone

from surveillance.analyses.imports import import_counts
from surveillance.analyses.models import Span
from surveillance.monitoring import handling
from surveillance.monitoring.models import Alert, Point
from surveillance.monitoring.updating import catch_up
from surveillance.plans.baselines import propose, sign_baseline
from surveillance.plans.plans import sign_plan
from surveillance.registry.deployments import deploy
from surveillance.registry.models import Room, Unit
from surveillance.registry.records import register, save_record
from surveillance.tables.writing import to_csv

# Few procedures a year keep the simulations short.
PLAN = {"baseline_procedures": 10, "baseline_endoscopists": 1, "procedures_a_year": 50, "units": 1}
USUAL = [300, 220, 380, 260, 340, 180, 420, 290, 310, 300]
HIGH, LOW = [900, 1100, 800, 1000, 950], [40, 60, 30, 50, 45]


def day(number):
    return datetime(2026, 1, 5, 9, tzinfo=UTC) + timedelta(days=number)


def count(room, flagged, first=10, *, days=None, instrument="Lab", span=Span.WHOLE, **columns):
    """A procedure of 10,000 frames a day, from day `first`. Each of `columns` has a value for each."""
    days = days or range(first, first + len(flagged))
    values = zip(days, flagged, *columns.values(), strict=True)
    rows = [[room.name, day(number), 10_000, True, *rest] for number, *rest in values]
    table = to_csv(["room", "started", "frames", "polyp_free", "flagged_frames", *columns], rows)
    return [one.tally.procedure for one in import_counts(io.BytesIO(table), Room.objects.all(), instrument, span)]


def watch(registry, signer, **settings):
    """Signs a plan, and a baseline on the unit's first procedures."""
    registry.plan = sign_plan(signer, registry.site, **PLAN | settings)
    registry.baseline = sign_baseline(signer, propose(registry.unit, registry.site))
    catch_up()
    return registry


def another_unit(registry, signer, name, usual):
    """In a room of its own at the same site, with a signed baseline. Gives the unit and the room."""
    room, unit = (
        register(Room, site=registry.site, name=name),
        register(Unit, product=registry.product, serial_number=name),
    )
    deploy(unit, registry.version, room, day(-4))
    count(room, usual, 0)
    sign_baseline(signer, propose(unit, registry.site))
    return unit, room


def amend(record, **values):
    vars(record).update(values)
    save_record(record)


def alerts():
    catch_up()
    return list(Alert.objects.order_by("id"))


def chart(kind="unit"):
    catch_up()
    points = Point.objects.filter(stream__kind=kind).values_list("at", "value", "rise", "fall")
    return [(at, *(round(number, 6) for number in numbers)) for at, *numbers in points]


def today(alert):
    return timezone.localdate(timezone=alert.site.zone)


def close(alert, signer):
    handling.take_up(alert, signer.user)
    handling.decide(alert, signer.user, reportable=False, rationale="No harm", aware_on=today(alert))
    handling.close_alert(signer, alert, "device", "Looked into")
