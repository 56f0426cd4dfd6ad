"""Writes trained networks into a model folder."""

import warnings
from pathlib import Path

import onnx
import torch
from torch import nn

from inference.overlay.model import DETECTOR_FILE, LARGEST_SIDE_KEY, SCREEN_FILE
from inference.training.networks import FoldedDetector, FoldedScreen, Networks
from inference.training.recipe import Recipe

UNFOLDED_FILE = "unfolded.pt"


def export(networks: Networks, recipe: Recipe, folder: Path) -> None:
    networks = networks.cpu().to(memory_format=torch.contiguous_format)
    _write_onnx(FoldedDetector(networks.detector), recipe, folder / DETECTOR_FILE)
    _write_onnx(FoldedScreen(networks.screen), recipe, folder / SCREEN_FILE)
    shape = {"size": recipe.size, "width": recipe.width, "repvgg_siou": recipe.repvgg_siou}
    torch.save({"shape": shape, "state": networks.state_dict()}, folder / UNFOLDED_FILE)


def _write_onnx(network: nn.Module, recipe: Recipe, path: Path) -> None:
    example = torch.zeros((1, 3, 64, 96), dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter is deprecated, but the newer one writes the source's paths into the file.
        torch.onnx.export(
            network.eval(),
            (example,),
            path,
            input_names=["yuv"],
            output_names=["output"],
            dynamic_axes={"yuv": {2: "rows", 3: "columns"}},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {LARGEST_SIDE_KEY: str(recipe.largest_side)})
    onnx.save(model, path)
