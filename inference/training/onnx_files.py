"""Writes a network as ONNX."""

import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn


def write_onnx(network: nn.Module, example: Tensor, path: Path, name: str, free_axes: dict[int, str]) -> None:
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter is deprecated, but the newer one writes the source's paths into the file.
        torch.onnx.export(
            network.eval(),
            (example,),
            path,
            input_names=[name],
            output_names=["output"],
            dynamic_axes={name: free_axes},
            opset_version=17,
            dynamo=False,
        )


def annotate(path: Path, notes: dict[str, str]) -> None:
    model = onnx.load(path)
    onnx.helper.set_model_props(model, notes)
    onnx.save(model, path)
