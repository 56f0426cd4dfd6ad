"""The training loop: the last layer first, then all of them, on balanced classes, until validation stops improving."""

import copy
import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.optim.swa_utils import update_bn

from inference.teaching.graded import Examples
from inference.training.classifiers.networks import Network
from inference.training.classifiers.recipe import RANDOM, Recipe

NORMALISING_BATCHES = 20


def fit(network: Network, examples: Examples, recipe: Recipe, progress: Callable[[float], None]) -> list[float]:
    """Leaves the network at its best epoch, and gives each epoch's validation loss."""
    torch.set_num_threads(recipe.threads)
    feeder = Feeder(examples, recipe, torch.device("cuda" if torch.cuda.is_available() else "cpu"))
    network.to(feeder.device)
    head_epochs = 0 if recipe.weights == RANDOM else recipe.head_epochs
    losses: list[float] = []
    best, least = copy.deepcopy(network.state_dict()), math.inf
    for epochs, rate, whole in ((head_epochs, recipe.head_rate, False), (recipe.epochs, recipe.rate, True)):
        network.body.requires_grad_(whole)
        optimizer = torch.optim.Adam((network if whole else network.head).parameters(), rate)
        waited = 0
        for _ in range(epochs):
            network.train(whole)
            for _ in range(feeder.steps):
                inputs, labels = feeder.draw()
                optimizer.zero_grad()
                torch.autograd.backward(cross_entropy(network(inputs), labels))
                optimizer.step()
            if whole:
                # A short epoch leaves the running statistics far behind the weights.
                update_bn((feeder.draw()[0] for _ in range(min(feeder.steps, NORMALISING_BATCHES))), network)
            losses.append(feeder.validation_loss(network))
            progress(len(losses) / (head_epochs + recipe.epochs))
            waited += 1
            if losses[-1] < least:
                best, least, waited = copy.deepcopy(network.state_dict()), losses[-1], 0
            if waited >= recipe.patience:
                break
        network.load_state_dict(best)
    network.cpu().eval()
    return losses


class Feeder:
    def __init__(self, examples: Examples, recipe: Recipe, device: torch.device) -> None:
        self.examples, self.batch, self.device = examples, recipe.batch, device
        self.rng = np.random.default_rng(recipe.seed)
        self.training, self.validation = examples.rows("training"), examples.rows("validation")
        self.chances = _balanced(examples.labels[self.training])
        self.steps = math.ceil(len(self.training) / self.batch)

    def draw(self) -> tuple[Tensor, Tensor]:
        """Pictures are only turned and mirrored: a change of colour, light or sharpness would change their grade."""
        inputs, labels = self._tensors(self.rng.choice(self.training, self.batch, p=self.chances))
        if inputs.ndim == 4:
            turned = (each.rot90(int(self.rng.integers(4))) for each in inputs)
            inputs = torch.stack([each.flip(0) if self.rng.integers(2) else each for each in turned])
        return inputs, labels

    @torch.no_grad()
    def validation_loss(self, network: Network) -> float:
        network.eval()
        batches = map(self._tensors, np.array_split(self.validation, math.ceil(len(self.validation) / self.batch)))
        losses = torch.cat([cross_entropy(network(inputs), labels, reduction="none") for inputs, labels in batches])
        return float(losses.cpu().numpy() @ _balanced(self.examples.labels[self.validation]))

    def _tensors(self, rows: NDArray[np.intp]) -> tuple[Tensor, Tensor]:
        inputs, labels = np.array(self.examples.inputs[rows]), self.examples.labels[rows]
        return torch.from_numpy(inputs).to(self.device), torch.from_numpy(labels).to(self.device)


def _balanced(labels: NDArray[np.int64]) -> NDArray[np.float64]:
    """Weights that sum to 1, and give each class the same total."""
    weights = 1 / np.bincount(labels)[labels]
    return np.asarray(weights / weights.sum())
