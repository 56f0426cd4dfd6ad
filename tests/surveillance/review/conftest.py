from datetime import UTC, datetime

import pytest

from surveillance.registry.deployments import record_upgrade
from surveillance.review.drawing import draw_sample
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.intake.recorder import recorder  # noqa: F401

BEFORE, UPGRADE, AFTER = (datetime(2026, month, 1, 9, tzinfo=UTC) for month in (2, 3, 4))


@pytest.fixture
def two_versions(registry):
    """Gives a function that adds procedures of 1.0 and of 2.0, by their flagged frames."""
    record_upgrade([registry.unit], registry.next_version, UPGRADE)
    registry.versions = [registry.version, registry.next_version]

    def add(old=(30, 30), new=(30, 30), *, events=(3, 3), **options):
        options = {"frames": 900, "quality": None, **options}
        registry.old = make_procedures(registry.room, BEFORE, old, events=events[0], **options)
        registry.new = make_procedures(registry.room, AFTER, new, events=events[1], **options)
        return registry

    return add


@pytest.fixture
def draw(make_user):
    def draw(versions, reviewers=1, kind="causes", **options):
        people = [make_user("reviewer") for _ in range(reviewers)] if isinstance(reviewers, int) else reviewers
        return draw_sample(make_user("officer"), kind, versions, people, **{"seed": 1, **options})

    return draw
