"""Procedures on record for comparisons and reports, put there by the real import of counts."""

import io
from datetime import UTC, datetime, timedelta

from surveillance.analyses.imports import import_counts
from surveillance.analyses.models import Span
from surveillance.registry.deployments import deploy, record_upgrade
from surveillance.registry.models import Room, Unit
from surveillance.registry.records import register
from surveillance.tables.writing import to_csv

BEFORE, UPGRADE, AFTER = (datetime(2026, month, day, 9, tzinfo=UTC) for month, day in ((2, 11), (3, 1), (3, 11)))
OLD, NEW = [210, 340, 180, 420, 260, 300], [900, 1300, 700, 1100, 650, 1500]


def count(room, first_day, flagged, *, instrument="Lab", span=Span.WHOLE, polyp_free=True):
    """A procedure a day, of 10,000 frames each. Gives the procedures."""
    rows = [[room.name, first_day + timedelta(days=day), 10_000, k, polyp_free] for day, k in enumerate(flagged)]
    table = to_csv(["room", "started", "frames", "flagged_frames", "polyp_free"], rows)
    return [one.tally.procedure for one in import_counts(io.BytesIO(table), Room.objects.all(), instrument, span)]


def upgrade_for_the_worse(registry):
    record_upgrade([registry.unit], registry.next_version, UPGRADE)
    registry.old, registry.new = count(registry.room, BEFORE, OLD), count(registry.room, AFTER, NEW)
    registry.choice = {"reference": registry.version.pk, "compared": registry.next_version.pk}
    return registry


def run_at_the_other_site(registry, flagged):
    unit = register(Unit, product=registry.product, serial_number="SN-2")
    deploy(unit, registry.next_version, registry.other_room, UPGRADE)
    return count(registry.other_room, AFTER, flagged)
