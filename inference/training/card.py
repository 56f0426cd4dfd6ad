"""The model card that goes with trained weights."""

from dataclasses import asdict
from importlib.metadata import version

from inference.overlay.model import DETECTOR_FILE, SCREEN_FILE, Model
from inference.training.recipe import Recipe

CARD_FILE = "MODEL_CARD.md"
CARD = """# Model card

`{detector}` finds the alert markers that a polyp detector draws on a colonoscopy monitor. `{screen}` picks the
frames worth its time. They do not find polyps, and are not for diagnosis.

| | |
|---|---|
| SHA-256, of the two files in that order | `{sha256}` |
| Detector | {network}, width {recipe.width} |
| Input | Bytes of Y, U and V, halved until the shorter side is at most {recipe.largest_side} pixels |
| Started from | {start} |
| Data | {data} |
| Libraries | {libraries} |
| Licence | AGPL-3.0 |

| Setting | Value |
|---|---|
{settings}

## Limits

- The drawn pictures hold rectangles and corner brackets of any colour, stroke and opacity, with labels, decoys and
  codec damage. Other shapes are found only if labelled pictures taught them.
- No recording from a commercial device is public. Check the model on each software version's markers at your site,
  with `cadewatch evaluate`, before you rely on its counts.
- The shipped model's measured accuracy is in the manual, `docs/figures.md`. It does not carry over to other weights.
"""


def write_card(model: Model, recipe: Recipe, start: Model | None, labelled: int, patients: int) -> None:
    data = "Pictures that cadewatch draws, with exact labels"
    card = CARD.format(
        detector=DETECTOR_FILE,
        screen=SCREEN_FILE,
        sha256=model.sha256,
        recipe=recipe,
        network="YOLOv8"
        + " with RepVGG blocks and SIoU loss" * recipe.repvgg_siou
        + ", active learning" * recipe.active,
        start=f"The model `{start.sha256}`" if start else "Random weights",
        data=f"{data}, and {labelled} labelled pictures of {patients} patients"
        if labelled
        else f"{data}; nothing else",
        libraries=", ".join(f"{name} {version(name)}" for name in ("torch", "ultralytics-opencv-headless", "av")),
        settings="\n".join(f"| {name} | {value} |" for name, value in asdict(recipe).items()),
    )
    (model.folder / CARD_FILE).write_text(card)
