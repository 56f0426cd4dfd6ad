"""Opens a network with ONNX Runtime."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from inference.errors import InputError


def open_session(path: Path, on_gpu: bool) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as the library loads
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # The decoder keeps the other cores busy, and one thread sums in one order on any machine.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Inputs vary in size, and a memory plan would be kept for each.
    options.enable_mem_pattern = False
    providers: list[Any] = ["CPUExecutionProvider"]
    if on_gpu and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()
        # TF32 keeps 10 bits of each number, which could move a box across the confidence threshold.
        providers.insert(0, ("CUDAExecutionProvider", {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"}))
    try:
        with redirect_stdout(sys.stderr):  # it prints when it finds no GPU after all
            return onnxruntime.InferenceSession(path, options, providers)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise InputError(path, "is not an ONNX model that can be run") from error
