"""When a recording began. A file's modification time is never used: copying changes it."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

# Recorders whose clock was never set count from 1904, 1970 or 2000.
EARLIEST = datetime(2010, 1, 1, tzinfo=UTC)
FAST_CLOCK = timedelta(days=1)
# A case's folder is made when the case is opened, and its recordings follow within this time.
CASE_OPENS = (timedelta(minutes=-1), timedelta(hours=6))


@dataclass(frozen=True)
class Start:
    at: datetime
    from_container: bool


def on_wall_clock(moment: datetime, zone: tzinfo) -> datetime | None:
    """In UTC. None for a wall-clock time that a clock change skips or repeats."""
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            return None
    return moment.astimezone(UTC)


def start_of(
    container: datetime | None, stamp: datetime | None, zone: tzinfo, clock_ahead: timedelta, now: datetime
) -> Start | None:
    """The container's time is the finer, but an export rewrites it, so it must agree with the name's."""

    def believable(moment: datetime | None) -> datetime | None:
        at = on_wall_clock(moment, zone) if moment and EARLIEST.year <= moment.year <= now.year + 1 else None
        return at - clock_ahead if at and at - clock_ahead <= now + FAST_CLOCK else None

    named = believable(stamp)
    if named is None:
        stated = believable(container)
        return Start(stated, True) if stated else None
    # Many recorders write their wall clock and label it UTC. The name shows which reading is right.
    readings = filter(None, (believable(container), believable(container and container.replace(tzinfo=None))))
    fitting = [at for at in readings if CASE_OPENS[0] <= at - named <= CASE_OPENS[1]]
    return Start(min(fitting), True) if fitting else Start(named, False)
