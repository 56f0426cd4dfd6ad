"""Keeps each procedure's job, counts and standing in line with its video, its spans and its version."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone

from audit import trail
from inference.measurement import Measurement, View
from inference.summary import frames_of_span, summarize
from surveillance.analyses.models import EVENT_COLUMNS, Analysis, Job, JobState, Span, Tally
from surveillance.analyses.results import measurement_of
from surveillance.analyses.stretches import break_between_patients
from surveillance.intake import settling
from surveillance.intake.models import Measured, Procedure, Video
from surveillance.registry.models import SoftwareVersion

UNMEASURED = {JobState.DAMAGED.value: Measured.DAMAGED, JobState.FAILED.value: Measured.FAILED}


@dataclass(frozen=True)
class Grounds:
    """All that a tally depends on."""

    analysis_id: int | None
    start_s: float | None
    end_s: float | None
    draws_graphics: bool


def follow_procedure(procedure: Procedure, **kwargs: Any) -> None:
    """Call inside `trail.transaction()`."""
    if procedure.video is None:
        return
    job = _job_of(procedure.video)
    wanted = _wanted(procedure, job) if job and job.analysis_id else {}
    tallies = {(tally.instrument_id, tally.span): tally for tally in procedure.tallies.all()}
    for place, tally in tallies.items():
        if place not in wanted:
            trail.delete(tally, "withdrawn")
    break_s = procedure.break_s if wanted else None
    measurements: dict[int | None, Measurement] = {}
    # The current one last, for there is never more than one.
    for (instrument_id, span), grounds in sorted(wanted.items(), key=lambda item: _is_current(item[1], job)):
        tally = tallies.get((instrument_id, span)) or Tally(procedure=procedure, instrument_id=instrument_id, span=span)
        if tally.pk and (_grounds_of(tally), tally.current) == (grounds, _is_current(grounds, job)):
            continue
        if grounds.analysis_id not in measurements:
            measurements[grounds.analysis_id] = measurement_of(Analysis.objects.get(pk=grounds.analysis_id or 0))
        measurement, tally.current = measurements[grounds.analysis_id], _is_current(grounds, job)
        _count(tally, measurement, grounds)
        if tally.current and span == Span.WHOLE:
            frames = frames_of_span(measurement.frames, grounds.start_s, grounds.end_s)
            break_s = break_between_patients(measurement.views[frames.start : frames.stop] == View.INSIDE)
    if wanted:
        something = procedure.tallies.filter(current=True, span=Span.WHOLE, frames__gt=0).exists()
        measured = Measured.YES if something else Measured.NOTHING
    else:
        measured = UNMEASURED.get(job.state if job else "", Measured.PENDING)
    settling.note_measurement(procedure, measured, break_s)


def follow_version(instance: SoftwareVersion, raw: bool, **kwargs: Any) -> None:
    """Whether a version draws permanent graphics decides its procedures' denominators."""
    if raw:
        return
    stale = Tally.objects.filter(analysis__isnull=False, switched_off_frames__isnull=instance.draws_graphics)
    with trail.transaction():
        for procedure in settling.procedures().filter(deployment__version=instance, tallies__in=stale).distinct():
            follow_procedure(procedure)


def requeue(job: Job, action: str, *, wake: bool = True) -> None:
    job.state, job.attempts, job.progress, job.cause, job.due_at = JobState.WAITING, 0, 0, "", timezone.now()
    trail.save(job, action)
    if wake:
        # Only a hint: if the broker is down, the sweep finds the job.
        transaction.on_commit(_wake_a_worker, robust=True)


def _wake_a_worker() -> None:
    from surveillance.analyses.tasks import analyze_waiting

    analyze_waiting.delay()


def _job_of(video: Video) -> Job | None:
    """The video's job, started afresh where its recordings have changed. None where there is nothing to analyse."""
    job = Job.objects.filter(video=video).first() or Job(video=video)
    if job.pk and job.recordings_key == video.key and (job.analysis_id or not video.erased_at):
        if video.erased_at and job.state != JobState.DONE:
            job.state, job.cause = JobState.DONE, ""
            trail.save(job, "cancelled")  # A re-analysis: the earlier result stands.
        return job
    if not video.key or video.damage or video.erased_at:
        if job.pk:
            trail.delete(job, "cancelled")
        return None
    job.recordings_key, job.analysis = video.key, None
    requeue(job, "queued")
    return job


def _wanted(procedure: Procedure, job: Job) -> dict[tuple[int, str], Grounds]:
    """Earlier instruments' counts are kept up too: purged videos have no others to be compared with."""
    spans: dict[str, tuple[float, float | None]] = {Span.WHOLE.value: (procedure.start_s, procedure.end_s)}
    if procedure.withdrawal_start_s is not None:
        ends = (procedure.end_s, procedure.withdrawal_end_s and procedure.start_s + procedure.withdrawal_end_s)
        end_s = min((end for end in ends if end), default=None)
        spans[Span.WITHDRAWAL.value] = (procedure.start_s + procedure.withdrawal_start_s, end_s)
    draws = SoftwareVersion.objects.filter(deployments=procedure.deployment_id or 0, draws_graphics=True).exists()
    analyses = Analysis.objects.filter(recordings_key=job.recordings_key).values_list("pk", "instrument_id")
    return {(instrument, span): Grounds(pk, *spans[span], draws) for pk, instrument in analyses for span in spans}


def _is_current(grounds: Grounds, job: Job | None) -> bool:
    return job is not None and grounds.analysis_id == job.analysis_id


def _grounds_of(tally: Tally) -> Grounds:
    return Grounds(tally.analysis_id, tally.start_s, tally.end_s, tally.switched_off_frames is not None)


def _count(tally: Tally, measurement: Measurement, grounds: Grounds) -> None:
    summary = summarize(measurement, grounds.start_s, grounds.end_s, draws_graphics=grounds.draws_graphics)
    tally.analysis_id, tally.start_s, tally.end_s = grounds.analysis_id, grounds.start_s, grounds.end_s
    tally.frames, tally.seconds, tally.boxes = summary.measured_frames, summary.measured_s, len(summary.boxes)
    for name in ("flagged_frames", "no_signal_frames", "outside_frames", "frozen_frames", "switched_off_frames"):
        setattr(tally, name, getattr(summary, name))
    for least_s, events in summary.events_by_duration().items():
        setattr(tally, EVENT_COLUMNS[least_s], events)
    trail.save(tally, "counted")
