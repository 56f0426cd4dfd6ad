"""One recording's way in, by the product's own functions. Only the decoding is left out."""

import hashlib
import secrets
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from audit import trail
from benchmarks.scale.network import saved
from inference.measurement import BOX, FPS, Measurement
from inference.quality.record import SCORES, Quality
from surveillance.analyses.models import Job, JobState
from surveillance.analyses.results import store_analysis, store_scoring
from surveillance.intake import settling, store
from surveillance.intake.models import Arrival, Examination, Procedure, Recording, Source, Video
from tests.surveillance.analyses.measurements import measurement, scores

TO_CAECUM, SLOT = timedelta(minutes=5), timedelta(minutes=25)
FRAMES_AN_EVENT = 9


def findings(rng: np.random.Generator, fpd_percent: float, score: float) -> tuple[Measurement, Quality]:
    """Of about 15 minutes. Boxes and scores jitter as real ones do, so that they pack no tighter."""
    frames = FPS * int(rng.integers(600, 1200))
    flagged = round(frames * fpd_percent / 100)
    runs = np.array_split(np.arange(flagged), max(1, round(flagged / FRAMES_AN_EVENT)))
    gap, boxes = (frames - flagged) // len(runs), np.zeros(flagged, BOX)
    for number, run in enumerate(runs):
        corner = rng.uniform(0, 250, 2)
        boxes["frame"][run], boxes["xyxy"][run] = run + gap * number, [*corner, *corner + 90]
    boxes["xyxy"] += rng.normal(0, 2, (flagged, 4))
    boxes["confidence"] = rng.uniform(0.6, 1, flagged)
    quality = scores(frames)
    samples = quality.samples.copy()
    for name in SCORES:
        noisy = np.clip(rng.normal(score + rng.normal(0, 0.15), 0.7, len(samples)), 1, 5)
        samples[name] = (5 - noisy) / 8 if name in ("bubbles", "bile", "debris") else noisy
    samples["adequate"] = samples["cleaning"] = samples["objective"] > 3
    return measurement(frames, boxes["frame"].tolist(), boxes=boxes), replace(quality, samples=samples)


def keep_file(content: bytes) -> str:
    sha256 = hashlib.sha256(content).hexdigest()
    default_storage.save(store.name_of(sha256), ContentFile(content))
    return sha256


def key_of(sha256: str) -> str:
    return hashlib.sha256(sha256.encode()).hexdigest()


def worklist_times(at: datetime) -> dict[str, datetime]:
    return {"started_at": at, "ended_at": at + SLOT, "withdrawal_started_at": at + TO_CAECUM}


def receive(source: Source, at: datetime, frames: int) -> Procedure:
    """With its row of the worklist. It then waits for its analysis."""
    sha256, timing = keep_file(secrets.token_bytes(16)), {"started_at": at, "duration_s": frames / FPS}
    with trail.transaction():
        facts = {"colonoscopy": True, "lesion_seen": False, "endoscopist": "E-00000000", "bowel_prep": 8}
        saved(Examination(room=source.room, reference=sha256, **facts, **worklist_times(at)))
        video = saved(Video(room=source.room, source=source, key=key_of(sha256), **timing))
        keys = {"sha256": sha256, "path_key": sha256, "middle_sha256": sha256}
        part = saved(Recording(video=video, size=16, number=0, position=0, codec="h264", **keys, **timing))
        Arrival.objects.create(source=source, path_key=sha256, size=16, outcome="taken", recording=part)
        settling.settle(procedure := Procedure(video=video, room=source.room))
    return procedure


def finish_analysis(procedure: Procedure, found: Measurement, quality: Quality) -> None:
    """What a worker does once it has measured the video."""
    video = procedure.video
    with trail.transaction():
        job = Job.objects.get(video=video)
        job.analysis = store_analysis(video, video.parts(), found)
        store_scoring(video, quality)
        job.state, job.attempts, job.progress = JobState.DONE, 1, 1
        job.instrument_key, job.scorer_key = found.instrument.key, quality.instrument.key
        trail.save(job, "done")
        settling.store(settling.procedures().get(pk=procedure.pk))
