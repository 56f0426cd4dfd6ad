"""`cadewatch train --task`: joins the classifiers' training to the statistics that their cards quote."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from cadewatch.cli import refusing
from cadewatch.terminal import progress_bar
from inference.classifier import Classifier
from inference.errors import InputError
from inference.quality.scales import Task
from inference.training.classifiers.confocal import train_reader
from inference.training.classifiers.networks import RecipeError
from inference.training.classifiers.recipe import CONFOCAL, HUB, RANDOM, RECIPES, TWO_LAYERS
from inference.training.classifiers.run import train_scorer
from surveillance.stats.validation.agreement import cohen_kappa


def train_classifier(out: Path, task: str, labels: Path, given: dict[str, Any]) -> None:
    recipe = replace(RECIPES[task], **given)
    if recipe.backbone == TWO_LAYERS and recipe.weights != RANDOM:
        raise click.UsageError("the two-layer network starts from random weights: leave out --weights")
    if recipe.backbone != TWO_LAYERS and "weights" not in given:
        raise click.UsageError(
            f"say what {recipe.backbone} starts from: --weights hub downloads it from Hugging Face, "
            "--weights FILE reads a checkpoint, and --weights none is random"
        )
    with refusing(InputError, RecipeError), progress_bar("Training") as progress:
        if recipe.weights not in (HUB, RANDOM) and not Path(recipe.weights).is_file():
            raise InputError(Path(recipe.weights), "does not exist")
        models: list[Classifier]
        if task == CONFOCAL:
            models = list(train_reader(out, labels, recipe, agreement, progress).networks.values())
        else:
            models = [train_scorer(out, Task(task), labels, recipe, agreement, progress)]
    for model in models:
        card = model.card
        tested = f"{card.agreement}; {card.frames['test']} test cases of {card.patients['test']} patients"
        click.echo(f"Wrote the {card.task} model {model.sha256[:12]} and its card to {model.folder} ({tested}).")


def agreement(
    labels: list[int], answers: list[int], patients: list[str], ordered: bool
) -> tuple[float, float, float] | None:
    kappa = cohen_kappa(labels, answers, "quadratic" if ordered else "plain", patients=patients)
    return (kappa.value, kappa.low, kappa.high) if kappa else None
