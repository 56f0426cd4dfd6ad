"""From a folder of labelled frames to a model folder."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import nn

from inference.classifier import CARD_KEY, CLASSIFIER_FILE, INPUT_NAME, Card, Classifier
from inference.errors import InputError
from inference.quality.models import QualityModel
from inference.quality.scales import CLASSES, Task
from inference.runtime import open_session
from inference.teaching.graded import SETS, Examples, labelled_in, split_patients
from inference.training.classifiers.card import write_card
from inference.training.classifiers.fit import fit
from inference.training.classifiers.networks import Network
from inference.training.classifiers.recipe import Recipe
from inference.training.onnx_files import annotate, write_onnx

Progress = Callable[[float], None]
# Of labels, answers, patients, and whether the classes are ordered: kappa and its interval, if they are defined.
Agreement = Callable[[list[int], list[int], list[str], bool], tuple[float, float, float] | None]
READING_SHARE = 0.1


@dataclass(frozen=True)
class Lesson:
    """One network, and what it is to learn."""

    task: str
    classes: Sequence[str]
    recipe: Recipe
    network: Network

    @classmethod
    def of(cls, task: str, classes: Sequence[str], recipe: Recipe, shape: Sequence[int]) -> "Lesson":
        torch.manual_seed(recipe.seed)
        return cls(task, classes, recipe, Network(recipe, shape, len(classes)))

    def teach(self, examples: Examples, source: Path, folder: Path, agreement: Agreement, progress: Progress) -> None:
        """Trains, exports, tests the exported file, and writes its card."""
        for name in SETS:
            if missing := set(range(len(self.classes))) - set(examples.labels[examples.rows(name)].tolist()):
                cause = f"has nothing of the class {self.classes[min(missing)]} for the {name} set"
                raise InputError(source, f"{cause}, once near-duplicates and unreadable videos are left out")
        losses = fit(self.network, examples, self.recipe, progress)
        folder.mkdir(exist_ok=True)
        path, test = folder / CLASSIFIER_FILE, examples.rows("test")
        example = torch.from_numpy(np.array(examples.inputs[:1]))
        write_onnx(nn.Sequential(self.network, nn.Softmax(1)), example, path, INPUT_NAME, {})
        session = open_session(path, on_gpu=True)
        chances = np.array([session.run(None, {INPUT_NAME: examples.inputs[[row]]})[0][0] for row in test])
        graded = self.task in (Task.OBJECTIVE, Task.CLEANSING)
        answers = np.rint(chances @ np.arange(len(self.classes))).astype(np.intp) if graded else chances.argmax(1)
        ordered = graded or self.task == Task.CLEANING
        kappa = agreement(examples.labels[test].tolist(), answers.tolist(), examples.patients[test].tolist(), ordered)
        card = Card(
            task=self.task,
            classes=list(self.classes),
            backbone=self.recipe.backbone,
            shape=list(examples.inputs.shape[1:]),
            frames={name: len(examples.rows(name)) for name in SETS},
            patients={name: len(set(examples.patients[examples.rows(name)])) for name in SETS},
            kappa=kappa[0] if kappa else None,
            kappa_ci=list(kappa[1:]) if kappa else None,
        )
        annotate(path, {CARD_KEY: json.dumps(asdict(card))})
        write_card(Classifier(folder), self.recipe, examples, answers, losses, ordered)


def train_scorer(
    folder: Path, task: Task, labels: Path, recipe: Recipe, agreement: Agreement, progress: Progress
) -> QualityModel:
    channels = 1 if task == Task.QUALIFIED else 3
    with building(folder) as scratch:
        files = labelled_in(labels, CLASSES[task])
        sets = split_patients(labels, [files], recipe.seed)
        lesson = Lesson.of(task, CLASSES[task], recipe, (recipe.size, recipe.size, channels))
        examples = Examples.of_frames(files, sets, recipe.size, channels, part(progress, 0, READING_SHARE))
        lesson.teach(examples, labels, scratch, agreement, part(progress, READING_SHARE, 1))
    return QualityModel(folder)


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """A scratch folder that becomes `folder` once all went well, so that no half-made model is ever loaded."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(folder, "is not empty; choose another folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".training-") as parent:
        (scratch := Path(parent) / "model").mkdir()
        yield scratch
        folder.mkdir(exist_ok=True)
        for made in scratch.iterdir():
            made.replace(folder / made.name)


def part(progress: Progress, start: float, end: float) -> Progress:
    return lambda done: progress(start + (end - start) * done)
