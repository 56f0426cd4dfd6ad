"""How each task is trained. The backbones, and the settings that the papers state, are the papers' own."""

from dataclasses import dataclass

from inference.quality.scales import Task

CONFOCAL = "confocal"
TWO_LAYERS, FULLY_CONNECTED = "two-layer convolutional network", "fully connected network"
HUB, RANDOM = "hub", "none"


@dataclass(frozen=True)
class Recipe:
    backbone: str
    size: int
    weights: str = RANDOM
    """`hub`, `none`, or the path of a checkpoint."""
    batch: int = 32
    head_epochs: int = 3
    """Before the rest, at most this many epochs train the last layer alone. None do on random weights."""
    head_rate: float = 0.01
    epochs: int = 60
    rate: float = 0.0001
    patience: int = 8
    """Training stops after this many epochs with no better validation loss."""
    seed: int = 0
    threads: int = 1


_BARRETT = Recipe("resnet50.a1_in1k", 224)
_INCEPTION = "inception_resnet_v2.tf_in1k"
RECIPES: dict[str, Recipe] = {
    Task.OBJECTIVE: _BARRETT,
    Task.CLEANING: _BARRETT,
    Task.EXPANSION: _BARRETT,
    Task.CLEANSING: Recipe(_INCEPTION, 299, batch=24, head_epochs=10),
    Task.QUALIFIED: Recipe(TWO_LAYERS, 299, epochs=200, rate=0.001, patience=20),
    CONFOCAL: Recipe(_INCEPTION, 299, epochs=200, rate=0.001, patience=20),
}
VIDEO_RECIPE = Recipe(FULLY_CONNECTED, 0, epochs=500, rate=0.01, patience=50)
