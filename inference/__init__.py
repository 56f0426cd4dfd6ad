"""Pixels in, measurements out. These names are the Python API."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from inference.analysis import analyze as analyze
    from inference.analysis import analyze_with_quality as analyze_with_quality
    from inference.batch import find_procedures as find_procedures
    from inference.errors import InputError as InputError
    from inference.events import Event as Event
    from inference.excerpts import event_clip as event_clip
    from inference.excerpts import event_picture as event_picture
    from inference.excerpts import write_annotated as write_annotated
    from inference.folders import check_folder as check_folder
    from inference.measurement import Measurement as Measurement
    from inference.measurement import View as View
    from inference.overlay.model import Model as Model
    from inference.quality.instrument import QualityInstrument as QualityInstrument
    from inference.quality.instrument import quality_instrument as quality_instrument
    from inference.quality.models import QualityModel as QualityModel
    from inference.quality.record import Quality as Quality
    from inference.quality.scoring import score_quality as score_quality
    from inference.quality.summary import QualitySummary as QualitySummary
    from inference.quality.summary import summarize_quality as summarize_quality
    from inference.results import Result as Result
    from inference.summary import Summary as Summary
    from inference.summary import summarize as summarize

_HOMES = {
    "analyze": "analysis",
    "find_procedures": "batch",
    "InputError": "errors",
    "Event": "events",
    "event_clip": "excerpts",
    "event_picture": "excerpts",
    "write_annotated": "excerpts",
    "Measurement": "measurement",
    "View": "measurement",
    "Model": "overlay.model",
    "analyze_with_quality": "analysis",
    "check_folder": "folders",
    "QualityInstrument": "quality.instrument",
    "quality_instrument": "quality.instrument",
    "QualityModel": "quality.models",
    "Quality": "quality.record",
    "score_quality": "quality.scoring",
    "QualitySummary": "quality.summary",
    "summarize_quality": "quality.summary",
    "Result": "results",
    "Summary": "summary",
    "summarize": "summary",
}


def __getattr__(name: str) -> Any:
    """Loads a name when it is first used, so that reading stored results needs no video library."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
