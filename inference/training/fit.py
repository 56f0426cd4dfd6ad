"""The training loop. Each round draws new pictures and passes over them a few times."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from ultralytics.optim.muon import MuSGD

from inference.errors import InputError
from inference.synthetic.tiles import Tile, draw_tiles
from inference.training.losses import Loss
from inference.training.networks import centred
from inference.training.recipe import Recipe

EPOCHS_A_ROUND = 3
LARGE_SHARE = 0.08
LABELLED_SHARE = 0.5
TileSource = Callable[[Generator, int], Iterator[Tile]]


class Trainer:
    def __init__(self, network: nn.Module, loss: Loss, recipe: Recipe, labelled: TileSource | None = None) -> None:
        torch.set_num_threads(recipe.threads)
        cv2.setNumThreads(recipe.threads)
        self.network, self.loss, self.recipe, self.labelled = network, loss, recipe, labelled
        self.device = next(network.parameters()).device
        self.mixed_precision = self.device.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        network.to(memory_format=torch.channels_last)
        learned = [weight for weight in network.parameters() if weight.requires_grad]
        # Muon suits hidden layers; output layers, biases and normalisation are left to Adam.
        hidden = [weight for weight in learned if weight.ndim == 4 and len(weight) > 2]
        others = [weight for weight in learned if weight.ndim != 4 or len(weight) <= 2]
        self.optimizers = (
            MuSGD(hidden, momentum=0.9, nesterov=True, use_muon=True, muon=1, sgd=0),
            torch.optim.Adam(others, betas=(0.9, 0.99)),
        )
        self.hidden = hidden
        self.parts: tuple[Any, ...] = (network, *self.optimizers)

    def run(self, checkpoint: Path, progress: Callable[[float], None]) -> None:
        """Trains, reporting the share done. Goes on from the checkpoint where there is one."""
        recipe = self.recipe
        for first in range(self._resume(checkpoint), recipe.epochs, EPOCHS_A_ROUND):
            rng = np.random.default_rng([recipe.seed, first])
            large = int(recipe.pictures * LARGE_SHARE)
            groups = [
                self._draw(rng, recipe.size, recipe.pictures - large),
                self._draw(rng, recipe.largest_side, large),
            ]
            doubts: dict[Tile, float] = {}
            last = min(first + EPOCHS_A_ROUND, recipe.epochs)
            for epoch in range(first, last):
                batches = [batch for group in groups for batch in self._batches(rng, group, doubts)]
                for step, index in enumerate(rng.permutation(len(batches))):
                    done = (epoch + (step + 1) / len(batches)) / recipe.epochs
                    self._step(rng, batches[index], done, doubts)
                    progress(done)
            self._save(checkpoint, last)

    def _draw(self, rng: Generator, side: int, count: int) -> list[Tile]:
        taught = list(itertools.islice(self.labelled(rng, side), int(count * LABELLED_SHARE))) if self.labelled else []
        return taught + list(itertools.islice(draw_tiles(rng, side, self.recipe.white_share), count - len(taught)))

    def _batches(self, rng: Generator, tiles: list[Tile], doubts: dict[Tile, float]) -> list[list[Tile]]:
        """Active learning: once the model has seen a round's pictures, those it doubted most come up most."""
        if self.recipe.active and tiles and tiles[0] in doubts:
            ranks = np.argsort(np.argsort([doubts[tile] for tile in tiles])) + len(tiles) / 8
            order = rng.choice(len(tiles), len(tiles), p=ranks / ranks.sum())
        else:
            order = rng.permutation(len(tiles))
        parts = np.array_split(order, math.ceil(len(tiles) / self.recipe.batch)) if tiles else []
        return [[tiles[index] for index in part] for part in parts]

    def _step(self, rng: Generator, tiles: list[Tile], done: float, doubts: dict[Tile, float]) -> None:
        pictures, labels = _augment(rng, tiles, self.device)
        self.network.train()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.mixed_precision):
            output = self.network(pictures)
        loss, batch_doubts = self.loss(output, labels, pictures.shape[-1])
        loss.backward()  # type: ignore[no-untyped-call]
        doubts.update(zip(tiles, batch_doubts, strict=False))
        rate = self.recipe.learning_rate * min(done / 0.01, 1, 0.01 + (1 - done) / 0.8)
        for optimizer, share in zip(self.optimizers, (1, 0.25), strict=True):
            optimizer.param_groups[0]["lr"] = rate * share
            optimizer.step()
            optimizer.zero_grad()
        for weight in self.hidden:
            weight.data *= 1 - 0.02 * rate

    def _save(self, checkpoint: Path, epochs: int) -> None:
        state = [part.state_dict() for part in self.parts]
        draft = checkpoint.with_suffix(".draft")
        torch.save({"recipe": asdict(self.recipe), "epochs": epochs, "state": state}, draft)
        draft.replace(checkpoint)

    def _resume(self, checkpoint: Path) -> int:
        if not checkpoint.exists():
            return 0
        saved = torch.load(checkpoint, self.device)
        if saved["recipe"] != asdict(self.recipe):
            raise InputError(checkpoint, "belongs to an unfinished run with other settings; use another folder")
        for part, state in zip(self.parts, saved["state"], strict=True):
            part.load_state_dict(state)
        return int(saved["epochs"])


def _augment(rng: Generator, tiles: list[Tile], device: torch.device) -> tuple[Tensor, list[Tensor]]:
    """Mirrors and turns each picture, and changes its brightness and hue."""
    pictures, labels = [], []
    for tile in tiles:
        yuv, boxes, side = tile.yuv, tile.boxes.copy(), tile.yuv.shape[1]
        for _ in range(rng.integers(4)):
            yuv, boxes = np.rot90(yuv, axes=(1, 2)), boxes[:, [1, 2, 3, 0, 4]]
            boxes[:, [1, 3]] = side - boxes[:, [1, 3]]
        if rng.random() < 0.5:
            yuv, boxes = yuv.transpose(0, 2, 1), boxes[:, [1, 0, 3, 2, 4]]
        pictures.append(yuv)
        labels.append(torch.tensor(boxes, device=device))
    turn = rng.normal(0, rng.choice([0.1, 2], len(tiles), p=[0.85, 0.15]))
    cos, sin = np.array([np.cos(turn), np.sin(turn)]) * rng.uniform(0.8, 1.2, len(tiles))
    mix = np.zeros((len(tiles), 3, 3), np.float32)
    mix[:, 0, 0], mix[:, 1, 1], mix[:, 2, 2] = rng.uniform(0.85, 1.2, len(tiles)), cos, cos
    mix[:, 1, 2], mix[:, 2, 1] = sin, -sin
    batch = centred(torch.from_numpy(np.stack(pictures)).to(device))
    mixed = batch.flatten(2).transpose(1, 2) @ torch.from_numpy(mix).to(device)
    return torch.unflatten(mixed.transpose(1, 2), 2, batch.shape[2:]), labels
