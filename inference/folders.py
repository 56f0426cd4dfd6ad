"""Checks a model folder of either kind before it is relied on."""

from pathlib import Path

import numpy as np

from inference.classifier import CLASSIFIER_FILE
from inference.errors import InputError
from inference.overlay.classes import SCREEN_CELL
from inference.overlay.model import Model
from inference.quality.instrument import quality_instrument
from inference.quality.models import QualityModel
from inference.quality.scales import Kind, Task

TRIAL_SIDE = 64


def check_folder(folder: Path) -> Model | QualityModel:
    """Loads the model and runs it once."""
    if (folder / CLASSIFIER_FILE).is_file():
        scorer = QualityModel(folder)
        scorer.chances(np.full(scorer.shape, 128, np.uint8))
        quality_instrument([scorer], Kind.CONFOCAL if scorer.task == Task.QUALIFIED else Kind.COLON)
        return scorer
    model, grey = Model(folder), np.full((3, TRIAL_SIDE, TRIAL_SIDE), 128, np.uint8)
    try:
        model.detect(grey)
        fits = model.screen(grey).shape == (TRIAL_SIDE // SCREEN_CELL,) * 2 and model.largest_side >= TRIAL_SIDE
    except InputError:
        raise
    except Exception:  # ONNX Runtime's errors share no base class
        fits = False
    if not fits:
        raise InputError(folder, "holds networks that are not a detector and screen from `cadewatch train`")
    return model
