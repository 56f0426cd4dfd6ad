"""Trains a model from nothing, or teaches one that exists."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from inference.errors import InputError
from inference.overlay.model import DETECTOR_FILE, Model
from inference.teaching.dataset import Dataset, Seen
from inference.training.card import write_card
from inference.training.export import UNFOLDED_FILE, export
from inference.training.fit import Trainer
from inference.training.labelled import LabelledTiles
from inference.training.losses import DetectorLoss, screen_loss
from inference.training.networks import Networks
from inference.training.recipe import Recipe

CHECKPOINTS = ("detector-progress.pt", "screen-progress.pt")
DETECTOR_SHARE = 0.9


def train(
    folder: Path,
    recipe: Recipe,
    *,
    dataset: Dataset | None = None,
    start: Model | None = None,
    progress: Callable[[float], None] = lambda _: None,
) -> Model:
    """Writes a model folder. Run again on the same folder, it goes on from its last checkpoint."""
    if (folder / DETECTOR_FILE).exists():
        raise InputError(folder, "already holds a model; choose another folder")
    examples = dataset.train if dataset else []
    seen = Seen.by(start.folder) if start else Seen()
    seen.refuse_among(dataset.held_out if dataset else [])
    saved = torch.load(start.folder / UNFOLDED_FILE) if start else None
    recipe = replace(recipe, **saved["shape"]) if saved else recipe
    torch.manual_seed(recipe.seed)
    networks = Networks(recipe)
    if saved:
        networks.load_state_dict(saved["state"])
    folder.mkdir(parents=True, exist_ok=True)
    labelled = LabelledTiles(examples, recipe.largest_side) if examples else None
    networks.to("cuda" if torch.cuda.is_available() else "cpu")
    detector = Trainer(networks.detector, DetectorLoss(networks.detector, recipe.repvgg_siou), recipe, labelled)
    detector.run(folder / CHECKPOINTS[0], lambda done: progress(DETECTOR_SHARE * done))
    screen = Trainer(networks.screen, screen_loss, recipe.for_screen(), labelled)
    screen.run(folder / CHECKPOINTS[1], lambda done: progress(DETECTOR_SHARE + (1 - DETECTOR_SHARE) * done))
    export(networks, recipe, folder)
    if (seen := seen.adding(examples)).patients:
        seen.save(folder)
    model = Model(folder)
    write_card(model, recipe, start, len(examples), len({example.patient for example in examples}))
    for name in CHECKPOINTS:
        (folder / name).unlink()
    return model
