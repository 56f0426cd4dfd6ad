"""The time from a worker's finished measurement to updated monitors, at the largest site. Each run adds procedures."""

import random
import statistics
import time
from datetime import timedelta

import numpy as np
from django.db.models import Max
from django.utils import timezone

from benchmarks.scale import recordings
from surveillance.intake.models import Procedure, Source
from surveillance.monitoring.models import Point
from surveillance.monitoring.tasks import update_monitors
from surveillance.registry.models import Site

TARGET_MS, REPEATS = 1000, 10
clock = time.perf_counter


def time_all() -> bool:
    sources = list(Source.objects.filter(room__site=Site.objects.earliest("id")).select_related("room"))
    update_monitors()
    _arrive(sources[0], timedelta())  # A worker has loaded its libraries.
    print("| Analysis | Storing, median ms | Monitors, median ms | Together, slowest ms |\n|---|---|---|---|")
    slowest = []
    for name, late in (("New", timedelta()), ("A year late", timedelta(days=365))):
        taken = [_arrive(source, late) for source in random.choices(sources, k=REPEATS)]
        storing, updating = map(statistics.median, zip(*taken, strict=True))
        slowest.append(max(map(sum, taken)))
        print(f"| {name} | {storing:.0f} | {updating:.0f} | {slowest[-1]:.0f} |", flush=True)
    return max(slowest) < TARGET_MS


def _arrive(source: Source, late: timedelta) -> tuple[float, float]:
    """In the first free slot after the room's latest procedure of that time."""
    found, quality = recordings.findings(np.random.default_rng(), 3, 4)
    while True:
        earlier = source.room.procedures.filter(started_at__lt=timezone.now() - late)
        at = earlier.aggregate(at=Max("started_at"))["at"] + 2 * recordings.SLOT
        if Procedure.objects.filter(room=source.room, started_at__range=(at - recordings.SLOT, at + recordings.SLOT)):
            late -= timedelta(days=1)
        else:
            break
    procedure = recordings.receive(source, at, found.frames)
    update_monitors()
    began = clock()
    recordings.finish_analysis(procedure, found, quality)
    stored = clock()
    update_monitors()
    updated = clock()
    assert Point.objects.filter(procedure=procedure).exists(), "It reached no chart"
    return 1000 * (stored - began), 1000 * (updated - stored)
