"""The model card that goes with a trained classifier."""

from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference.classifier import Classifier
from inference.teaching.graded import SETS, Examples
from inference.training.classifiers.recipe import Recipe

CARD_FILE = "MODEL_CARD.md"
CARD = """# Model card: {card.task}

Trained by `cadewatch train` on a site's own labels. It is for audit, not for diagnosis.

| | |
|---|---|
| SHA-256 | `{sha256}` |
| Network | {card.backbone} |
| Input | {shape} |
| Agreement with the test set's labels | {weighting}{card.agreement} |
| Epochs | {epochs} run; epoch {best} was kept, with a validation loss of {loss:.3f} |
| Left out | {left_out} near-duplicate frames, or videos with too few qualified frames |
| Libraries | {libraries} |

## Data

No patient is in two sets. Classes were drawn equally often in training.

| Set | Patients | {classes} |
|---|---|{rule}
{sets}

## Test set

Read once, through the ONNX file, after training. Rows are labels, and columns the model's answers. The interval for
kappa allows for frames of one patient being alike.

| | {classes} |
|---|{rule}
{confusion}

## Settings

| Setting | Value |
|---|---|
{settings}

## Limits

It was not validated on other sites, endoscopes or labellers. Training again and again until the test set's kappa is
good makes that kappa too high.
"""


def write_card(
    model: Classifier, recipe: Recipe, examples: Examples, answers: NDArray[np.intp], losses: list[float], ordered: bool
) -> None:
    card, truth = model.card, examples.labels[examples.rows("test")]

    def row(name: str, labels: NDArray[np.integer]) -> str:
        return f"| {name} | {' | '.join(map(str, np.bincount(labels, minlength=len(card.classes))))} |"

    settings = asdict(replace(recipe, weights=Path(recipe.weights).name))
    text = CARD.format(
        card=card,
        sha256=model.sha256,
        shape=" × ".join(map(str, card.shape)),
        weighting="quadratic-weighted " * ordered,
        epochs=len(losses),
        best=1 + np.nanargmin(losses),
        loss=np.nanmin(losses),
        left_out=examples.left_out,
        libraries=", ".join(f"{name} {version(name)}" for name in ("torch", "timm")),
        classes=" | ".join(card.classes),
        rule="---|" * len(card.classes),
        sets="\n".join(row(f"{name} | {card.patients[name]}", examples.labels[examples.rows(name)]) for name in SETS),
        confusion="\n".join(row(name, answers[truth == label]) for label, name in enumerate(card.classes)),
        settings="\n".join(f"| {name} | {value} |" for name, value in settings.items()),
    )
    (model.folder / CARD_FILE).write_text(text, encoding="utf-8")
