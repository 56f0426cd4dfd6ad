"""Works through the analyses that are waiting. A worker can die anywhere here, and two can run at once."""

import atexit
import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from django.core.exceptions import ValidationError
from django.db import OperationalError
from django.db.models import Case, Exists, OuterRef, QuerySet, When
from django.utils import timezone

from audit import trail
from inference.errors import InputError
from inference.measurement import FPS
from surveillance.analyses import excerpts
from surveillance.analyses.active import Outfit, folder_of, outdated
from surveillance.analyses.models import Analysis, Job, JobState, Scoring
from surveillance.analyses.results import store_analysis, store_scoring
from surveillance.analyses.tallies import follow_procedure, requeue
from surveillance.intake import settling, store
from surveillance.intake.decoder import Decoder, DecoderError
from surveillance.intake.models import Hold, Procedure, Recording
from surveillance.intake.receiving import note_true_length

if TYPE_CHECKING:
    from surveillance.analyses.measuring import Findings

MOST_ATTEMPTS = 3
LEASE = timedelta(minutes=2)
RETRY_AFTER = timedelta(minutes=1)
LEAST_LIMIT_S = 300
LIMIT_PER_SECOND_OF_VIDEO = 10
SLOWEST_FETCH_BYTES_A_SECOND = 5_000_000
REANALYSES_A_SWEEP = 200

logger = logging.getLogger(__name__)
_idle_decoders: list[Decoder] = []


def due_jobs() -> QuerySet[Job]:
    """Those that wait, and those whose worker has gone quiet."""
    return Job.objects.filter(state__in=(JobState.WAITING, JobState.RUNNING), due_at__lte=timezone.now())


def run_pending(progress: Callable[[int, int], None] | None = None, *, for_s: float = math.inf) -> int:
    """Run what is due, starting nothing after `for_s`. `progress` gets the number done and the number in all."""
    done, stop = 0, time.monotonic() + for_s
    while time.monotonic() < stop and (claimed := _claim()):
        try:
            _run(*claimed)
        except Exception as error:  # Whatever one file provokes, the next gets its turn. The text may quote a path.
            logger.error("%s stopped with %s.", claimed[0], type(error).__name__)
            _give_back(claimed[0], f"the server stopped with {type(error).__name__}")
        done += 1
        if progress:
            progress(done, done + due_jobs().count())
    return done


def queue_reanalyses() -> None:
    """After a change of instrument, every kept video is measured again, a batch at a time: held, then newest."""
    if due_jobs().count() >= REANALYSES_A_SWEEP:
        return
    stale, held = outdated(Outfit.active()), Hold.objects.filter(procedure__video=OuterRef("video"), released_at=None)
    for pk in list(stale.order_by(Exists(held).desc(), "-id").values_list("pk", flat=True)[:REANALYSES_A_SWEEP]):
        with trail.transaction():
            if job := stale.filter(pk=pk).first():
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


def measure(
    parts: list[Recording],
    outfit: Outfit,
    renew: Callable[[float, timedelta], object],
    *,
    detect: bool,
    score: bool,
    pictures: bool = False,
) -> "Findings":
    """In a decoder's process. `renew` is told, every few seconds, the share done and how long a lease to take."""
    from surveillance.analyses import measuring

    def heartbeat(share: float, lease: timedelta = LEASE) -> None:
        with suppress(OperationalError):  # A busy database is no reason to throw the decoding away.
            renew(share, lease)

    heartbeat(0, LEASE + timedelta(seconds=sum(part.size for part in parts) / SLOWEST_FETCH_BYTES_A_SECOND))
    detector = folder_of(outfit.own_detector) if detect and outfit.own_detector else None
    scorers = tuple(map(folder_of, outfit.own_scorers)) if score else ()
    order = measuring.Order(detect, score, detector, scorers, pictures)
    limit_s = LEAST_LIMIT_S + LIMIT_PER_SECOND_OF_VIDEO * sum(part.duration_s or 0 for part in parts)
    with store.local_paths(parts) as paths, _warm_decoder() as decoder:
        try:
            findings = decoder.call(measuring.measure, paths, order, limit_s=limit_s, progress=heartbeat)
        except InputError as error:
            if any(str(error.path).startswith(str(folder)) for folder in (detector, *scorers) if folder):
                raise DecoderError("the model could not be run") from None
            raise
    if (findings.measurement and findings.measurement.instrument.key != outfit.detector.key) or (
        findings.quality and findings.quality.instrument.key != outfit.scorer.key
    ):
        raise DecoderError("the model's files are not those that were registered")
    return findings


def cause_of(error: DecoderError | OSError) -> str:
    """An operating system's own words may quote a path."""
    return str(error) if isinstance(error, DecoderError) else "a stored file could not be read"


@contextmanager
def _warm_decoder() -> Iterator[Decoder]:
    """Its process outlives the task, since starting one and loading the models takes as long as a short video."""
    try:
        decoder = _idle_decoders.pop()
    except IndexError:
        decoder = Decoder()
        atexit.register(decoder.__exit__)
    try:
        yield decoder
    finally:
        _idle_decoders.append(decoder)


def _claim() -> tuple[Job, Outfit] | None:
    """New recordings go first, then their retries, then re-analyses. The attempt is counted before it can crash."""
    order = (Case(When(analysis=None, then=0), default=1), "attempts", "due_at", "id")
    while due_jobs().exists():
        outfit = Outfit.active()
        keys = outfit.detector.key, outfit.scorer.key
        with trail.transaction():
            job = due_jobs().select_related("video").order_by(*order).first()
            if job and job.attempts >= MOST_ATTEMPTS:
                _finish(job, JobState.FAILED, "the worker was lost each time it tried")
            elif job:
                job.state, job.attempts = JobState.RUNNING, job.attempts + 1
                job.instrument_key, job.scorer_key = keys
                job.progress, job.due_at = 0, timezone.now() + LEASE
                trail.save(job, "started")
                return job, outfit
    return None


def _mine(job: Job) -> QuerySet[Job]:
    """Empty once its recordings have changed or been erased, or another worker has taken it over."""
    return Job.objects.filter(
        pk=job.pk, recordings_key=job.recordings_key, attempts=job.attempts, state=JobState.RUNNING
    )


def _run(job: Job, outfit: Outfit) -> None:
    from surveillance.analyses.measuring import Findings

    def renew(share: float, lease: timedelta) -> None:
        _mine(job).update(progress=share, due_at=timezone.now() + lease)

    analysis = Analysis.objects.filter(recordings_key=job.recordings_key, instrument__key=job.instrument_key).first()
    score = not Scoring.objects.filter(recordings_key=job.recordings_key, scorer__key=job.scorer_key).exists()
    if score and not analysis and job.attempts == MOST_ATTEMPTS:
        # The scorer may be what fails, and must not cost the counts. The sweep queues the quality by itself.
        score, job.scorer_key = False, ""
    parts, found = job.video.parts(), Findings()
    try:
        if score or not analysis:
            found = measure(parts, outfit, renew, detect=not analysis, score=score, pictures=not job.analysis_id)
    except InputError as error:
        return _give_back(job, error.cause, damaged=True)
    except (DecoderError, FileNotFoundError) as error:
        return _give_back(job, cause_of(error))
    except OSError:
        return _postpone(job)
    with trail.transaction():
        if not _mine(job).exists():
            return None
        job.analysis = store_analysis(job.video, parts, found.measurement) if found.measurement else analysis
        if found.quality:
            store_scoring(job.video, found.quality)
        _finish(job, JobState.DONE, "")
        if found.measurement:
            note_true_length(job.video_id, found.measurement.frames / FPS)
    if job.analysis:
        excerpts.keep(job.analysis, {(frame,): picture for frame, picture in found.pictures.items()})
    return None


def _give_back(job: Job, cause: str, *, damaged: bool = False) -> None:
    state = JobState.DAMAGED if damaged else JobState.WAITING if job.attempts < MOST_ATTEMPTS else JobState.FAILED
    with trail.transaction():
        if stored := _mine(job).first():
            _finish(stored, state, cause)


def _postpone(job: Job) -> None:
    """It costs no attempt, or an outage of a few minutes would send the whole queue to the inbox."""
    with trail.transaction():
        if stored := _mine(job).first():
            stored.attempts -= 1
            _finish(stored, JobState.WAITING, "storage was unreachable, or the worker's disk was full")


def _finish(job: Job, state: JobState, cause: str) -> None:
    job.state, job.cause, job.due_at = state, cause, timezone.now() + RETRY_AFTER * max(1, job.attempts)
    job.progress = float(state == JobState.DONE)
    trail.save(job, "to be tried again" if state == JobState.WAITING else state.label.lower())
    if state != JobState.WAITING:
        _follow(job)


def _follow(job: Job) -> None:
    for procedure in settling.procedures().filter(video=job.video_id):
        follow_procedure(procedure)
