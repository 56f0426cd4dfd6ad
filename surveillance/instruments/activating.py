"""Putting a model in use, under a signature."""

from django.core.exceptions import ValidationError
from django.db import transaction

from audit import trail
from audit.signatures import Signer, sign
from surveillance.analyses.active import Outfit
from surveillance.analyses.models import ActiveModel
from surveillance.analyses.tasks import sweep
from surveillance.instruments.models import Activation, RegisteredModel, Trial


def activate(signer: Signer, trial: Trial, reason: str) -> Activation:
    """The trial's model measures from now on. What the signer saw of the trial is part of what is signed."""
    with trail.transaction():
        trial = Trial.objects.get(pk=trial.pk)
        if obstacle := obstacle_to(trial):
            raise ValidationError(obstacle)
        return _put_in_use(signer, Activation(task=trial.model.task, model=trial.model, trial=trial, reason=reason))


def go_back(signer: Signer, task: str, model: RegisteredModel | None, reason: str) -> Activation:
    """To the built-in model, or to one that was in use before. It takes no trial, so a mistake is soon undone."""
    with trail.transaction():
        if model and not model.activations.filter(task=task).exists():
            raise ValidationError({"model": "This model has never been in use for that task. Run a trial of it first."})
        return _put_in_use(signer, Activation(task=task, model=model, reason=reason))


def obstacle_to(trial: Trial) -> str:
    """Why this trial is no ground for activating its model; "" where it is."""
    in_use = Outfit.active().key_for(trial.model.task)
    if trial.result is None:
        return "The trial has not finished."
    if in_use == trial.candidate_key:
        return "This model is the one in use."
    if in_use != trial.current_key:
        return "The instrument in use has changed since this trial began. Run another."
    if trial.result["compared"] <= trial.result["failed"]:
        return "Half or more of the trial's recordings could not be compared. Run another."
    return ""


def _put_in_use(signer: Signer, activation: Activation) -> Activation:
    task, outfit = activation.task, Outfit.active()
    active = activation.model.as_active if activation.model else None
    activation.previous_key, activation.key = outfit.key_for(task), outfit.swapped(task, active).key_for(task)
    if activation.key == activation.previous_key:
        raise ValidationError("That model is the one in use.")
    activation.full_clean()
    trail.save(activation, "activated", reason=activation.reason)
    for replaced in ActiveModel.objects.filter(task=task):
        trail.delete(replaced, "taken out of use", reason=activation.reason)
    if active:
        trail.save(active, "put in use", reason=activation.reason)
    sign(signer, activation, _meaning(activation), signed_content(activation))
    transaction.on_commit(sweep.delay, robust=True)
    return activation


def signed_content(activation: Activation) -> dict[str, object]:
    return {
        "task": activation.task,
        "model_sha256": activation.model and activation.model.sha256,
        "previous_key": activation.previous_key,
        "key": activation.key,
        "trial": activation.trial and activation.trial.result,
        "reason": activation.reason,
    }


def _meaning(activation: Activation) -> str:
    which = f"model {activation.model.sha256[:12]}" if activation.model else "the built-in model"
    return f"Approved {which} for use: {activation.get_task_display().lower()}"
