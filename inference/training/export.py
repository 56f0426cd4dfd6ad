"""Writes trained networks into a model folder."""

from pathlib import Path

import torch
from torch import nn

from inference.overlay.model import DETECTOR_FILE, LARGEST_SIDE_KEY, SCREEN_FILE
from inference.training.networks import FoldedDetector, FoldedScreen, Networks
from inference.training.onnx_files import annotate, write_onnx
from inference.training.recipe import Recipe

UNFOLDED_FILE = "unfolded.pt"


def export(networks: Networks, recipe: Recipe, folder: Path) -> None:
    networks = networks.cpu().to(memory_format=torch.contiguous_format)
    _write_onnx(FoldedDetector(networks.detector), recipe, folder / DETECTOR_FILE)
    _write_onnx(FoldedScreen(networks.screen), recipe, folder / SCREEN_FILE)
    shape = {"size": recipe.size, "width": recipe.width, "repvgg_siou": recipe.repvgg_siou}
    torch.save({"shape": shape, "state": networks.state_dict()}, folder / UNFOLDED_FILE)


def _write_onnx(network: nn.Module, recipe: Recipe, path: Path) -> None:
    write_onnx(network, torch.zeros((1, 3, 64, 96), dtype=torch.uint8), path, "yuv", {2: "rows", 3: "columns"})
    annotate(path, {LARGEST_SIDE_KEY: str(recipe.largest_side)})
