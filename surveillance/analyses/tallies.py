"""Keeps each procedure's job, counts and standing in line with its video, its spans and its version."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from audit import trail
from inference.measurement import Measurement, View
from inference.quality.summary import summarize_quality
from inference.summary import frames_of_span, summarize
from surveillance.analyses import excerpts
from surveillance.analyses.models import EVENT_COLUMNS, Analysis, Job, JobState, QualityTally, Scoring, Span, Tally
from surveillance.analyses.results import measurement_of, quality_of
from surveillance.analyses.signals import counts_changed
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
    if procedure.video is not None:
        _follow_video(procedure, procedure.video)
    counts_changed.send(Procedure, procedures=[procedure])


def follow_version(instance: SoftwareVersion, raw: bool, **kwargs: Any) -> None:
    """Whether a version draws permanent graphics decides its procedures' denominators."""
    if raw:
        return
    stale = Tally.objects.filter(analysis__isnull=False, switched_off_frames__isnull=instance.draws_graphics)
    with trail.transaction():
        ran = Q(deployment__version=instance) | Q(replay_version=instance)
        for procedure in settling.procedures().filter(ran, tallies__in=stale).distinct():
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


def _follow_video(procedure: Procedure, video: Video) -> None:
    job = _job_of(video)
    wanted = _wanted(procedure, job) if job and job.analysis_id else {}
    tallies = {(tally.instrument_id, tally.span): tally for tally in procedure.tallies.all()}
    for place, tally in tallies.items():
        if place not in wanted:
            _drop_quality(tally)
            trail.delete(tally, "withdrawn")
    break_s = procedure.break_s if wanted else None
    scorings = list(Scoring.objects.filter(recordings_key=video.key).defer("results")) if wanted else []
    unpacked = cache(lambda pk: measurement_of(Analysis.objects.get(pk=pk)))
    # The current one last, for there is never more than one.
    for (instrument_id, span), grounds in sorted(wanted.items(), key=lambda item: _is_current(item[1], job)):
        tally = tallies.get((instrument_id, span)) or Tally(procedure=procedure, instrument_id=instrument_id, span=span)
        was_current, tally.current = tally.current, _is_current(grounds, job)
        recount = tally.pk is None or _grounds_of(tally) != grounds
        if recount:
            _drop_quality(tally)
            _count(tally, unpacked(grounds.analysis_id), grounds)
        elif tally.current != was_current:
            trail.save(tally, "made current" if tally.current else "superseded")
        scored = set(tally.qualities.values_list("scoring_id", flat=True))
        for scoring in (one for one in scorings if one.pk not in scored):
            _sort_by_quality(tally, scoring, unpacked(grounds.analysis_id), grounds)
        if tally.current and span == Span.WHOLE and (recount or not was_current):
            measurement = unpacked(grounds.analysis_id)
            frames = frames_of_span(measurement.frames, grounds.start_s, grounds.end_s)
            break_s = break_between_patients(measurement.views[frames.start : frames.stop] == View.INSIDE)
    if wanted:
        something = procedure.tallies.filter(current=True, span=Span.WHOLE, frames__gt=0).exists()
        measured = Measured.YES if something else Measured.NOTHING
    else:
        measured = UNMEASURED.get(job.state if job else "", Measured.PENDING)
    settling.note_measurement(procedure, measured, break_s)
    if video.erased_at and timezone.now() - video.erased_at < excerpts.LONGEST_WRITE:
        transaction.on_commit(lambda: excerpts.erase(video.pk), robust=True)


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
    ran = Q(deployments=procedure.deployment_id) if procedure.deployment_id else Q(pk=procedure.replay_version_id or 0)
    draws = SoftwareVersion.objects.filter(ran, draws_graphics=True).exists()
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


def _drop_quality(tally: Tally) -> None:
    for quality in QualityTally.objects.filter(tally=tally.pk) if tally.pk else ():
        trail.delete(quality, "withdrawn")


def _sort_by_quality(tally: Tally, scoring: Scoring, measurement: Measurement, grounds: Grounds) -> None:
    scores = quality_of(scoring)
    if scores.frames != measurement.frames:
        return  # An earlier revision laid this file out on another timeline.
    summary = summarize_quality(
        scores, measurement, grounds.start_s, grounds.end_s, draws_graphics=grounds.draws_graphics
    )
    quality = QualityTally(tally=tally, scoring=scoring, scorer_id=scoring.scorer_id)
    if summary.means:
        quality.objective, quality.cleansing = summary.means.objective, summary.means.cleansing
    for name in ("scored_frames", "adequate_frames", "adequate_flagged_frames"):
        setattr(quality, name, getattr(summary, name))
    for band in summary.bands:
        setattr(quality, f"{band.name}_frames", band.frames)
        setattr(quality, f"{band.name}_flagged_frames", band.flagged_frames)
    trail.save(quality, "scored")
