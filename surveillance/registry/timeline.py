from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from surveillance.registry.models import Deployment

SHADES = 4


@dataclass(frozen=True)
class Bar:
    deployment: Deployment
    left_percent: float
    width_percent: float
    shade: int


@dataclass(frozen=True)
class Timeline:
    start: datetime
    end: datetime
    bars: list[Bar]


def lay_out(deployments: Sequence[Deployment], now: datetime) -> Timeline:
    """One unit's deployments, oldest first, to scale. A version keeps its shade, so a roll-back shows as one."""
    last = deployments[-1]
    start, end = deployments[0].started_at, max(now, last.ended_at or last.started_at + timedelta(days=1))
    versions = list(dict.fromkeys(deployment.version_id for deployment in deployments))
    percent = (end - start) / 100
    bars = [
        Bar(
            each,
            (each.started_at - start) / percent,
            ((each.ended_at or end) - each.started_at) / percent,
            versions.index(each.version_id) % SHADES,
        )
        for each in deployments
    ]
    return Timeline(start, end, bars)
