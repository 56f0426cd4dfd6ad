"""Works through the analyses that are waiting. A worker can die anywhere here, and two can run at once."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import OperationalError
from django.db.models import F, QuerySet
from django.utils import timezone

from audit import trail
from inference.errors import InputError
from inference.measurement import FPS, Measurement
from surveillance.analyses.models import Analysis, Job, JobState
from surveillance.analyses.results import store_analysis
from surveillance.analyses.tallies import follow_procedure, requeue
from surveillance.intake import settling, store
from surveillance.intake.decoder import Decoder, DecoderError
from surveillance.intake.models import Procedure, Recording
from surveillance.intake.receiving import note_true_length

MOST_ATTEMPTS = 3
LEASE = timedelta(minutes=2)
RETRY_AFTER = timedelta(minutes=1)
LEAST_LIMIT_S = 300
LIMIT_PER_SECOND_OF_VIDEO = 10
REANALYSES_A_SWEEP = 200


def due_jobs() -> QuerySet[Job]:
    """Those that wait, and those whose worker has gone quiet."""
    return Job.objects.filter(state__in=(JobState.WAITING, JobState.RUNNING), due_at__lte=timezone.now())


def run_pending(progress: Callable[[int, int], None] | None = None, *, for_s: float = math.inf) -> int:
    """Run what is due, starting nothing after `for_s`. `progress` gets the number done and the number in all."""
    done, stop = 0, time.monotonic() + for_s
    with Decoder() as decoder:
        while time.monotonic() < stop and (job := _claim()):
            _run(job, decoder)
            done += 1
            if progress:
                progress(done, done + due_jobs().count())
    return done


def queue_reanalyses() -> None:
    """After a change of instrument, every video that is still kept is measured again, a batch at a time."""
    stale = Job.objects.filter(state=JobState.DONE, video__erased_at=None)
    if stale.exists() and due_jobs().count() < REANALYSES_A_SWEEP:
        stale = stale.exclude(instrument_key=_instrument_key())
        with trail.transaction():
            for job in stale.order_by("-id")[:REANALYSES_A_SWEEP]:
                requeue(job, "queued for a new instrument", wake=False)


def analyze_again(procedures: Iterable[Procedure]) -> None:
    with trail.transaction():
        stopped = Job.objects.filter(state__in=(JobState.FAILED, JobState.DAMAGED), video__erased_at=None)
        jobs = list(stopped.filter(video__procedures__in=list(procedures)).distinct())
        if not jobs:
            raise ValidationError("Only an analysis that failed can be run again, and only while its video is kept.")
        for job in jobs:
            requeue(job, "queued again")
            _follow(job)


def _instrument_key() -> str:
    from inference.analysis import current_instrument

    return current_instrument().key


def _claim() -> Job | None:
    """New recordings go first, then retries, then re-analyses. The attempt is counted before it can crash."""
    order = (F("analysis_id").desc(nulls_first=True), "attempts", "id")
    while due_jobs().exists():
        instrument_key = _instrument_key()
        with trail.transaction():
            job = due_jobs().select_related("video").order_by(*order).first()
            if job and job.attempts >= MOST_ATTEMPTS:
                _finish(job, JobState.FAILED, "the worker was lost each time it tried")
            elif job:
                job.state, job.attempts, job.instrument_key = JobState.RUNNING, job.attempts + 1, instrument_key
                job.progress, job.due_at = 0, timezone.now() + LEASE
                trail.save(job, "started")
                return job
    return None


def _run(job: Job, decoder: Decoder) -> None:
    mine = Job.objects.filter(pk=job.pk, recordings_key=job.recordings_key, attempts=job.attempts)
    mine = mine.filter(state=JobState.RUNNING)
    analysis = Analysis.objects.filter(recordings_key=job.recordings_key, instrument__key=job.instrument_key).first()
    parts, measurement, state, cause = job.video.parts(), None, JobState.DONE, ""
    try:
        measurement = None if analysis else _measure(parts, mine, decoder)
    except InputError as error:
        state, cause = JobState.DAMAGED, error.cause
    except (DecoderError, OSError) as error:
        state = JobState.WAITING if job.attempts < MOST_ATTEMPTS else JobState.FAILED
        cause = str(error) if isinstance(error, DecoderError) else "its stored file could not be read"
    with trail.transaction():
        if not mine.exists():
            return  # Its recordings changed or were erased meanwhile, or another worker took it over.
        job.analysis = store_analysis(job.video, parts, measurement) if measurement else analysis or job.analysis
        _finish(job, state, cause)
        if measurement:
            note_true_length(job.video_id, measurement.frames / FPS)


def _measure(parts: list[Recording], mine: QuerySet[Job], decoder: Decoder) -> Measurement:
    from inference.analysis import analyze

    def heartbeat(share: float) -> None:
        with suppress(OperationalError):  # A busy database is no reason to throw the decoding away.
            mine.update(progress=share, due_at=timezone.now() + LEASE)

    limit_s = LEAST_LIMIT_S + LIMIT_PER_SECOND_OF_VIDEO * sum(part.duration_s or 0 for part in parts)
    with store.local_paths(parts) as paths:
        return decoder.call(analyze, paths, limit_s=limit_s, progress=heartbeat)


def _finish(job: Job, state: JobState, cause: str) -> None:
    job.state, job.cause, job.due_at = state, cause, timezone.now() + RETRY_AFTER * job.attempts
    job.progress = float(state == JobState.DONE)
    trail.save(job, "to be tried again" if state == JobState.WAITING else state.label.lower())
    _follow(job)


def _follow(job: Job) -> None:
    for procedure in settling.procedures().filter(video=job.video_id):
        follow_procedure(procedure)
