"""What produced a set of quality scores, and what it has been checked against."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

from inference.errors import InputError
from inference.measurement import FPS
from inference.quality.scales import TASKS, Kind, Task

if TYPE_CHECKING:
    from inference.quality.models import QualityModel

# Raise this with any change of code that can change a score, so that old and new scores are never compared.
REVISION = 1
BUILT_IN_NAME = "built-in OpenCV measures"


@dataclass(frozen=True)
class Scorer:
    task: str
    name: str
    sha256: str
    """Of a trained model's file. Empty for a built-in scorer."""
    validated_on: str
    not_validated_on: str

    @property
    def statement(self) -> str:
        checked = f"checked on {self.validated_on}; not on {self.not_validated_on}"
        return f"{self.task.capitalize()} ({self.name}): {checked}."


_BUILT_IN = {
    Task.OBJECTIVE: ("still frames with added blur and uneven light", "experts' grades, or clinical video"),
    Task.CLEANING: ("drawn pictures only", "experts' grades"),
    Task.EXPANSION: ("drawn pictures only", "any labelled real frame"),
    Task.CLEANSING: (
        "12 colonoscopy frames with Boston scores and 84 model-labelled capsule frames, which also guided its design",
        "independent frames, whole procedures, dye or narrow-band light",
    ),
    Task.QUALIFIED: ("drawn frames, and one patient's unlabelled ones", "experts' labels"),
}


@dataclass(frozen=True)
class QualityInstrument:
    """Everything that decides a quality score. It is separate from the detector's instrument."""

    revision: int
    kind: str
    every_frames: int
    """The step between samples on the 30 fps timeline; 1 where every picture is scored."""
    scorers: tuple[Scorer, ...]

    @property
    def key(self) -> str:
        """The wording of what was validated is left out, since it changes no score."""
        parts = [self.revision, self.kind, self.every_frames, [(each.task, each.sha256) for each in self.scorers]]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    @property
    def statement(self) -> str:
        return " ".join(scorer.statement for scorer in self.scorers)

    def as_dict(self) -> dict[str, Any]:
        return {"key": self.key, **asdict(self), "scorers": [asdict(scorer) for scorer in self.scorers]}

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        scorers = tuple(Scorer(**scorer) for scorer in values["scorers"])
        return cls(values["revision"], values["kind"], values["every_frames"], scorers)


def quality_instrument(
    models: Sequence["QualityModel"] = (), kind: Kind = Kind.COLON, *, every_picture: bool = False
) -> QualityInstrument:
    """The built-in scorers, each replaced by the model for its task where there is one."""
    trained: dict[str, Scorer] = {}
    for model in models:
        if model.task not in TASKS[kind]:
            raise InputError(model.folder, f"is a model for the task {model.task}, which {kind} frames do not have")
        if model.task in trained:
            raise InputError(model.folder, f"is a second model for the task {model.task}; give one a task")
        trained[model.task] = model.scorer
    scorers = (trained.get(task) or Scorer(task.value, BUILT_IN_NAME, "", *_BUILT_IN[task]) for task in TASKS[kind])
    every_frames = 1 if every_picture or kind in (Kind.CAPSULE, Kind.CONFOCAL) else FPS
    return QualityInstrument(REVISION, kind.value, every_frames, tuple(scorers))
