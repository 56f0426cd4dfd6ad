"""Takes a model's files into storage, and checks that they stay as they came."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage

from audit import trail
from inference.errors import InputError
from surveillance.analyses.active import Outfit
from surveillance.analyses.models import Instrument
from surveillance.instruments.models import ModelTask, RegisteredModel
from surveillance.intake import store
from surveillance.intake.decoder import Decoder, DecoderError

if TYPE_CHECKING:
    from surveillance.instruments.inspecting import Inspection

LARGEST_MB = 1000
INSPECTION_LIMIT_S = 120
WHICH_FILES = "detector.onnx and screen.onnx, with taught.json if there is one; or classifier.onnx"
BUILT_IN = (
    "The built-in detector was trained on drawn pictures alone, and checked on drawn markers over real footage, not on"
    " a commercial device's own recordings."
)


def register_model(name: str, provenance: str, files: Sequence["File[Any]"]) -> RegisteredModel:
    """`files` are from a folder that `cadewatch train` wrote. Those that running it does not need are left out."""
    with store.scratch_file() as folder:
        _copy_known(files, folder)
        found = _inspect(folder)
        model = RegisteredModel(name=name, provenance=provenance, task=found.task or ModelTask.DETECTOR)
        model.sha256, model.scorer, model.taught_on = found.sha256, found.scorer, found.taught_on
        _refuse_unwanted(model)
        model.full_clean(exclude=["files"])
        model.files = [[file, _keep(folder / file, found.sha256)] for file in found.files]
    with trail.transaction():
        _refuse_unwanted(model)
        trail.save(model, "registered")
    return model


def validation_of(instrument: Instrument) -> str:
    """What the detector behind these counts was trained and checked on."""
    if instrument.imported:
        return "These counts were measured elsewhere, by a method that cadewatch has not checked."
    own = RegisteredModel.objects.filter(sha256=instrument.settings.get("weights_sha256", "")).first()
    return f"The detector is the site's own, {own}: {own.provenance}" if own else BUILT_IN


def check_model_files() -> Iterator[str]:
    for model in RegisteredModel.objects.all():
        digest = hashlib.sha256()
        try:
            for _, stored_as in model.files:
                with default_storage.open(stored_as) as file:
                    for chunk in file.chunks():
                        digest.update(chunk)
        except OSError:
            yield f"A file of registered model {model.pk} is missing or unreadable."
            continue
        if digest.hexdigest() != model.sha256:
            yield f"The files of registered model {model.pk} no longer match the hash in its entry."


def _copy_known(files: Sequence["File[Any]"], folder: Path) -> None:
    from surveillance.instruments.inspecting import KNOWN_FILES

    known = [(Path(str(file.name)).name, file) for file in files if Path(str(file.name)).name in KNOWN_FILES]
    networks = sorted(name for name, _ in known if name.endswith(".onnx"))
    if networks not in (["classifier.onnx"], ["detector.onnx", "screen.onnx"]):
        raise ValidationError({"files": f"Choose one model's files: {WHICH_FILES}."})
    if sum(file.size for _, file in known) > LARGEST_MB * 10**6:
        raise ValidationError({"files": f"A model's files may hold {LARGEST_MB:,} MB at most."})
    folder.mkdir()
    for name, file in known:
        with (folder / name).open("wb") as copy:
            shutil.copyfileobj(file, copy)


def _inspect(folder: Path) -> "Inspection":
    from surveillance.instruments.inspecting import inspect

    try:
        with Decoder() as process:
            return process.call(inspect, folder, limit_s=INSPECTION_LIMIT_S)
    except InputError as error:
        what = "This upload" if error.path == folder else error.path.name
        raise ValidationError({"files": f"{what} {error.cause}."}) from None
    except DecoderError:
        raise ValidationError({"files": "This model crashed or hung when it was run once."}) from None


def _refuse_unwanted(model: RegisteredModel) -> None:
    if model.task not in ModelTask.values:
        raise ValidationError({"files": f"This model's task, {model.task}, does not apply to colonoscopy."})
    if model.sha256 == Outfit(()).detector.weights_sha256:
        raise ValidationError({"files": "These are the built-in detector's own files."})
    if same := RegisteredModel.objects.filter(sha256=model.sha256).first():
        raise ValidationError({"files": f"This model is registered already, as {same}."})


def _keep(path: Path, sha256: str) -> str:
    with path.open("rb") as file:
        return default_storage.save(f"models/{sha256}/{path.name}", File(file))
