"""Runs a registered model on a sample of recordings, behind new recordings, with nothing counted."""

import secrets
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit import trail
from inference.errors import InputError
from surveillance.analyses import running
from surveillance.analyses.active import Outfit
from surveillance.analyses.models import Scoring
from surveillance.analyses.results import measurement_of, quality_of
from surveillance.instruments import agreement, sampling
from surveillance.instruments.models import ModelTask, RegisteredModel, Trial, TrialCase
from surveillance.intake.decoder import DecoderError

RECORDINGS, MOST_RECORDINGS = 20, 200
LARGEST_SEED = 2**31 - 1


class _NotComparable(Exception):
    """Trying again would not help."""


def start_trial(model: RegisteredModel, recordings: int = RECORDINGS, seed: int | None = None) -> Trial:
    outfit, seed = Outfit.active(), secrets.randbelow(LARGEST_SEED) if seed is None else seed
    trial = Trial(model=model, seed=seed, current_key=outfit.key_for(model.task))
    trial.candidate_key = outfit.swapped(model.task, model.as_active).key_for(model.task)
    if trial.candidate_key == trial.current_key:
        raise ValidationError("This model is the one in use.")
    if not (tallies := sampling.draw(model, outfit, recordings, seed)):
        raise ValidationError(
            "There is nothing to compare it on. That takes a kept recording that the instrument in use has measured,"
            " and that this model was not taught on."
        )
    with trail.transaction():
        if under_way := model.trials.filter(finished_at=None).first():
            raise ValidationError(f"{under_way} of this model is still running.")
        trail.save(trial, "started")
        for tally in tallies:
            version = str(tally.procedure.version or "Version unknown")
            trail.save(
                TrialCase(trial=trial, procedure=tally.procedure, analysis_id=tally.analysis_id, version=version)
            )
        transaction.on_commit(_wake_a_worker, robust=True)
    return trial


def due_cases() -> QuerySet[TrialCase]:
    return TrialCase.objects.filter(due_at__lte=timezone.now())


def run_next() -> bool:
    """Whether there was a case to run. A worker can die anywhere here, and two can run at once."""
    with trail.transaction():
        if (case := due_cases().select_related("trial__model").order_by("attempts", "id").first()) is None:
            return False
        if case.attempts >= running.MOST_ATTEMPTS:
            _finish(case, cause="the worker was lost each time it tried")
            return True
        case.attempts, case.due_at = case.attempts + 1, timezone.now() + running.LEASE
        case.save(update_fields=["attempts", "due_at"])
    mine = TrialCase.objects.filter(pk=case.pk, attempts=case.attempts, due_at__isnull=False)
    figures, cause, final = None, "", True
    try:
        figures = _compare(case, mine)
    except _NotComparable as error:
        cause = str(error)
    except InputError as error:
        cause = f"the file {error.cause}"
    except (DecoderError, OSError) as error:
        cause, final = running.cause_of(error), case.attempts >= running.MOST_ATTEMPTS
    with trail.transaction():
        if not final:
            mine.update(due_at=timezone.now() + running.RETRY_AFTER)
        elif mine.exists():
            _finish(case, figures, cause)
    return True


def _wake_a_worker() -> None:
    from surveillance.instruments.tasks import analyze_waiting

    analyze_waiting.delay()


def _compare(case: TrialCase, mine: QuerySet[TrialCase]) -> agreement.Figures:
    def renew(share: float, lease: timedelta) -> None:
        mine.update(due_at=timezone.now() + lease)

    trial, procedure, video = case.trial, case.procedure, case.analysis.video
    outfit, detects = (
        Outfit.active().swapped(trial.model.task, trial.model.as_active),
        trial.model.task == ModelTask.DETECTOR,
    )
    if video.erased_at or video.key != case.analysis.recordings_key:
        raise _NotComparable("its video was erased or replaced meanwhile")
    if outfit.key_for(trial.model.task) != trial.candidate_key:
        raise _NotComparable("the instrument in use changed meanwhile")
    found = running.measure(video.parts(), outfit, renew, detect=detects, score=not detects)
    span = {"start_s": procedure.start_s, "end_s": procedure.end_s}
    span["draws_graphics"] = bool(procedure.version and procedure.version.draws_graphics)
    measurement = measurement_of(case.analysis)
    if found.quality:
        scoring = Scoring.objects.get(recordings_key=video.key, scorer__key=trial.current_key)
        return agreement.of_scorers([quality_of(scoring), found.quality], measurement, **span)
    assert found.measurement
    reviewed = sampling.reviewed_frames().get(procedure.pk, {})
    return agreement.of_detectors([measurement, found.measurement], reviewed, **span)


def _finish(case: TrialCase, figures: agreement.Figures | None = None, cause: str = "") -> None:
    case.figures, case.cause, case.due_at = figures, cause, None
    trail.save(case, "compared" if figures else "not compared")
    trial = case.trial
    if not trial.cases.exclude(due_at=None).exists():
        cases = list(trial.cases.values_list("version", "figures"))
        compared = [(version, figures) for version, figures in cases if figures]
        trial.result, trial.finished_at = agreement.pooled(compared, len(cases) - len(compared)), timezone.now()
        trail.save(trial, "finished")
