"""Loads an uploaded model and runs it once, in a process of its own with no Django."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from inference.classifier import CLASSIFIER_FILE
from inference.errors import InputError
from inference.folders import check_folder
from inference.overlay.model import DETECTOR_FILE, SCREEN_FILE, Model
from inference.teaching.dataset import SEEN_FILE, Seen

KNOWN_FILES = (DETECTOR_FILE, SCREEN_FILE, CLASSIFIER_FILE, SEEN_FILE)


@dataclass(frozen=True)
class Inspection:
    task: str | None
    """None for a detector."""
    sha256: str
    files: tuple[str, ...]
    """Those that `sha256` is of, in order."""
    scorer: dict[str, Any]
    taught_on: list[str]


def inspect(folder: Path) -> Inspection:
    model = check_folder(folder)
    try:
        taught_on = sorted(map(str, Seen.by(folder).patients))
    except (ValueError, TypeError, AttributeError):
        raise InputError(folder / SEEN_FILE, "is not the list that `cadewatch train` wrote") from None
    if isinstance(model, Model):
        return Inspection(None, model.sha256, (DETECTOR_FILE, SCREEN_FILE), {}, taught_on)
    return Inspection(model.task.value, model.sha256, (CLASSIFIER_FILE,), asdict(model.scorer), taught_on)
