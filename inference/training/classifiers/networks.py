"""The classifiers. Each takes bytes as `network_input` makes them, so its ONNX file needs no other preparation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from inference.errors import InputError
from inference.training.classifiers.recipe import FULLY_CONNECTED, HUB, RANDOM, TWO_LAYERS, Recipe

# What self-supervised and multi-GPU trainers put before a backbone's own names.
WRAPPERS = ("module.", "backbone.", "encoder.")


class RecipeError(Exception):
    """A backbone that cannot be made as asked."""


class Network(nn.Module):
    def __init__(self, recipe: Recipe, shape: Sequence[int], classes: int) -> None:
        super().__init__()
        if recipe.backbone == FULLY_CONNECTED:
            self.body = nn.Sequential(nn.Linear(shape[0], 16), nn.ReLU())
        elif recipe.backbone == TWO_LAYERS:
            self.body = _two_layers(shape[2])
        else:
            backbone = _backbone(recipe)
            scale = Scale(backbone.pretrained_cfg["mean"], backbone.pretrained_cfg["std"])
            self.body = nn.Sequential(Whiten() if shape[2] == 1 else scale, backbone)
        try:
            with torch.no_grad():
                features = self.body.eval()(torch.zeros(1, *shape)).shape[1]
        except (AssertionError, RuntimeError):
            raise RecipeError(f"{recipe.backbone} does not take pictures of {recipe.size} pixels: set --size") from None
        self.head = nn.Linear(features, classes)

    def forward(self, inputs: Tensor) -> Tensor:
        logits: Tensor = self.head(self.body(inputs.float()))
        return logits


class Scale(nn.Module):
    def __init__(self, mean: Sequence[float], deviation: Sequence[float]) -> None:
        super().__init__()
        self.mean = nn.Buffer(255 * torch.tensor(mean))
        self.deviation = nn.Buffer(255 * torch.tensor(deviation))

    def forward(self, pictures: Tensor) -> Tensor:
        return ((pictures - self.mean) / self.deviation).permute(0, 3, 1, 2).contiguous()


class Whiten(nn.Module):
    """Each grey picture to mean 0 and variance 1, on the three channels that pretrained weights expect."""

    def forward(self, pictures: Tensor) -> Tensor:
        centred = pictures - pictures.mean((1, 2, 3), keepdim=True)
        whitened = centred / (centred.square().mean((1, 2, 3), keepdim=True) + 1).sqrt()
        return whitened.permute(0, 3, 1, 2).repeat(1, 3, 1, 1)


def _two_layers(channels: int) -> nn.Sequential:
    """Not whitened: too dark and too bright are among what it must see."""
    return nn.Sequential(
        Scale([0.5] * channels, [0.25] * channels),
        *(nn.Conv2d(channels, 16, 5, 2), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 5, 2), nn.BatchNorm2d(32), nn.ReLU()),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten()),
    )


def _backbone(recipe: Recipe) -> Any:
    name = recipe.backbone.removeprefix("timm/")
    if not timm.is_model(name):
        raise RecipeError(f"timm has no backbone {name!r}")
    try:
        backbone = timm.create_model(name, pretrained=recipe.weights == HUB, num_classes=0)
    except Exception as error:  # the hub's, the network's and timm's errors share no base class
        raise RecipeError(f"the weights of {name} could not be had ({type(error).__name__}): give a file") from error
    if recipe.weights not in (HUB, RANDOM):
        _load(backbone, Path(recipe.weights), name)
    return backbone


def _load(backbone: nn.Module, checkpoint: Path, name: str) -> None:
    """Every layer must be there: timm would leave the missing ones random, in silence."""
    try:
        state = timm.models.load_state_dict(str(checkpoint), weights_only=True)
    except Exception as error:  # torch's and safetensors' errors share no base class
        raise InputError(checkpoint, "is not a checkpoint of weights alone, from PyTorch or safetensors") from error
    for wrapper in WRAPPERS:
        nn.modules.utils.consume_prefix_in_state_dict_if_present(state, wrapper)
    try:
        whole = not backbone.load_state_dict(state, strict=False).missing_keys
    except RuntimeError:
        whole = False
    if not whole:
        raise InputError(checkpoint, f"does not hold the weights of {name}; name its network with --backbone")
