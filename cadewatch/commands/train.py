"""`cadewatch train`."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from cadewatch.cli import refusing
from cadewatch.terminal import progress_bar
from inference.errors import InputError
from inference.training.classifiers.recipe import RECIPES

Folder = click.Path(exists=True, file_okay=False, path_type=Path)
Count = click.IntRange(1)
DETECTOR_SIZES = range(128, 641, 64)
DETECTOR_ONLY = {"pictures", "width", "repvgg_siou", "active"}
CLASSIFIER_ONLY = {"backbone", "weights", "rate", "patience"}


@click.command()
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--task",
    type=click.Choice([str(task) for task in RECIPES]),
    help="Train a quality scorer or the confocal reader on --labels, in place of the detector.",
)
@click.option(
    "--labels", type=Folder, help="A labelled set to teach the detector; with --task, frames sorted by class."
)
@click.option("--from", "start", type=Folder, help="The model to teach, where it is not the shipped one.")
@click.option("--paper", is_flag=True, help="The paper's setting: 640 px, 100 epochs, batch 16, width 0.25.")
@click.option("--seed", type=click.IntRange(0))
@click.option("--epochs", type=Count)
@click.option("--pictures", type=click.IntRange(2), help="Pictures an epoch.")
@click.option("--batch", type=click.IntRange(2))
@click.option("--size", type=click.IntRange(64, 1024), help="Side of a training picture, in pixels.")
@click.option("--width", type=click.FloatRange(0.125, 1), help="YOLOv8's width multiple.")
@click.option("--repvgg-siou/--plain", default=None, help="--plain trains YOLOv8 with its own blocks and loss.")
@click.option("--active/--no-active", default=None, help="Show the pictures that the model doubts more often.")
@click.option("--backbone", metavar="NAME", help="With --task: any timm network, in place of the paper's.")
@click.option("--weights", metavar="hub|none|FILE", help="With --task: download, random, or a local checkpoint.")
@click.option("--rate", type=click.FloatRange(0, 0.1, min_open=True), help="With --task: the learning rate.")
@click.option("--patience", type=Count, help="With --task: stop after this many epochs with no improvement.")
@click.option("--threads", type=Count, help="More are faster, but give other weights than the default, 1.")
def command(out: Path, task: str | None, labels: Path | None, start: Path | None, paper: bool, **settings: Any) -> None:
    """Train a model into the folder OUT. With no options, makes the shipped detector again."""
    if not find_spec("ultralytics"):
        raise click.UsageError("training needs the train extra: pip install '.[train]' in the checkout")
    given = {name: value for name, value in settings.items() if value is not None}
    if task:
        if start or paper or given.keys() & DETECTOR_ONLY:
            raise click.UsageError("--from, --paper, --pictures, --width, --plain and --active are for the detector")
        if not labels:
            raise click.UsageError("--task needs --labels, a folder of frames sorted by class")
        from cadewatch.classifiers import train_classifier

        train_classifier(out, task, labels, given)
    elif given.keys() & CLASSIFIER_ONLY:
        raise click.UsageError("--backbone, --weights, --rate and --patience need --task")
    elif given.get("size", DETECTOR_SIZES[0]) not in DETECTOR_SIZES:
        raise click.UsageError(f"the detector's --size is one of {', '.join(map(str, DETECTOR_SIZES))}")
    else:
        _train_detector(out, labels, start, paper, given)


def _train_detector(out: Path, labels: Path | None, start: Path | None, paper: bool, given: dict[str, Any]) -> None:
    from cadewatch.scorecard import print_scores
    from inference.overlay.model import SHIPPED, Model
    from inference.teaching.dataset import Dataset
    from inference.training.recipe import PAPER, TEACHING, Recipe
    from inference.training.run import train

    teaching = bool(start or (labels and not paper))
    if teaching and (paper or given.keys() & {"size", "width", "repvgg_siou"}):
        raise click.UsageError("a model that is taught keeps its shape: leave out --paper, --size, --width and --plain")
    with refusing(InputError):
        dataset = Dataset.read(labels) if labels else None
        if labels and dataset and not dataset.train:
            raise InputError(labels, "has no pictures in images/train; fill it with `cadewatch label import`")
        before = Model(start or SHIPPED)
        recipe = replace(TEACHING if teaching else PAPER if paper else Recipe(), **given)
        with progress_bar("Training") as progress:
            model = train(out, recipe, dataset=dataset, start=before if teaching else None, progress=progress)
        click.echo(f"Wrote the model {model.sha256[:12]} and its card to {out}.")
        if dataset and dataset.held_out:
            print_scores(dataset.held_out, {"before": before, "new": model})
