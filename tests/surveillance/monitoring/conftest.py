import pytest

from tests.surveillance.monitoring.watched import HIGH, USUAL, alerts, count, watch


@pytest.fixture
def watched(registry, signer):
    """The registry's unit, with a baseline FPD of 3% from days 0 to 9."""
    registry.usual = count(registry.room, USUAL, 0)
    return watch(registry, signer)


@pytest.fixture
def alert(watched):
    """A rise, from day 13 on."""
    watched.since = count(watched.room, USUAL[3:6] + HIGH)
    (raised,) = alerts()
    return raised
