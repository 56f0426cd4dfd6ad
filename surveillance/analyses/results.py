"""Stores measurements as analyses, and checks that they are as they were stored."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from operator import itemgetter
from typing import Any

from audit import trail
from audit.verification import in_batches
from inference.measurement import Measurement
from inference.quality.record import Quality
from inference.summary import summarize
from surveillance.analyses.models import Analysis, Event, Instrument, Scorer, Scoring
from surveillance.analyses.stretches import stretches
from surveillance.intake.models import Recording, Video

EVENT_FIELDS = ("first_frame", "last_frame", "key_frame", "key_box")


def instrument_of(key: str, **values: Any) -> Instrument:
    with trail.transaction():
        instrument = Instrument.objects.filter(key=key).first() or Instrument(key=key, **values)
        if instrument.pk is None:
            trail.save(instrument)
    return instrument


def store_analysis(video: Video, parts: Sequence[Recording], measurement: Measurement) -> Analysis:
    """`parts` made up the video when its key was read. A result that is already stored is kept, and returned."""
    key = measurement.instrument.key
    events = [
        (event.first_frame, event.last_frame, event.key_frame, [round(edge, 1) for edge in event.key_box])
        for event in summarize(measurement).events
    ]
    analysis = Analysis(
        video=video,
        recordings_key=video.key,
        recordings=[part.sha256 for part in parts],
        results=measurement.to_bytes(),
        frames=measurement.frames,
        markers=[asdict(marker) for marker in measurement.markers],
        warnings=measurement.warnings,
        frozen=[[round(start_s, 2), round(end_s, 2)] for start_s, end_s in stretches(measurement.frozen)],
        screening=asdict(measurement.screening),
        events_sha256=_digest(events),
    )
    with trail.transaction():
        name = f"cadewatch detector {key[:8]}"
        analysis.instrument = instrument_of(key, name=name, settings=asdict(measurement.instrument))
        if stored := Analysis.objects.filter(recordings_key=video.key, instrument=analysis.instrument).first():
            return stored
        analysis.supersedes_id = video.analyses.values_list("pk", flat=True).first()
        trail.save(analysis)
        rows = (dict(zip(EVENT_FIELDS, event, strict=True)) for event in events)
        Event.objects.bulk_create(Event(analysis=analysis, **row) for row in rows)
    return analysis


def store_scoring(video: Video, quality: Quality) -> Scoring:
    """A result that is already stored is kept, and returned."""
    instrument = quality.instrument
    with trail.transaction():
        scorer = Scorer.objects.filter(key=instrument.key).first()
        if scorer is None:
            name = f"cadewatch quality scorer {instrument.key[:8]}"
            scorer = Scorer(
                key=instrument.key, name=name, settings=instrument.as_dict(), validation=instrument.statement
            )
            trail.save(scorer)
        scoring = Scoring.objects.filter(recordings_key=video.key, scorer=scorer).first()
        if scoring is None:
            scoring = Scoring(video=video, recordings_key=video.key, scorer=scorer, results=quality.to_bytes())
            trail.save(scoring)
    return scoring


def quality_of(scoring: Scoring) -> Quality:
    return Quality.from_bytes(bytes(scoring.results))


def measurement_of(analysis: Analysis) -> Measurement:
    return Measurement.from_bytes(bytes(analysis.results))


def check_events() -> Iterator[str]:
    """Events are too many for an entry each, so their analysis's entry holds one hash of them all."""
    for ids in in_batches(Analysis.objects.all(), "pk"):
        events = Event.objects.filter(analysis__in=[*map(int, ids)]).order_by("analysis_id", "id")
        rows = events.values_list("analysis_id", *EVENT_FIELDS).iterator()
        found = {pk: _digest(row[1:] for row in own) for pk, own in groupby(rows, itemgetter(0))}
        for pk, digest in Analysis.objects.filter(pk__in=ids).values_list("pk", "events_sha256"):
            if found.get(pk, _digest([])) != digest:
                yield f"The events of analysis {pk} no longer match the hash in its entry."


def _digest(events: Iterable[Sequence[Any]]) -> str:
    listed = [[first, last, key, [float(edge) for edge in box]] for first, last, key, box in events]
    return hashlib.sha256(json.dumps(listed).encode()).hexdigest()
