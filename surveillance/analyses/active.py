"""The instruments that new analyses use: the built-in ones, but for a site's own models that were activated."""

import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from django.conf import settings
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from inference.measurement import Instrument
from inference.quality.instrument import QualityInstrument, Scorer, quality_instrument
from surveillance.analyses.models import DETECTOR_TASK, ActiveModel, Job, JobState


@dataclass(frozen=True)
class Outfit:
    """The site's own models in a set of instruments, one a task at most."""

    models: tuple[ActiveModel, ...]

    @classmethod
    def active(cls) -> Self:
        return cls(tuple(ActiveModel.objects.order_by("task")))

    def swapped(self, task: str, model: ActiveModel | None) -> Self:
        """With this model for the task, or with the built-in one."""
        kept = [one for one in self.models if one.task != task]
        return replace(self, models=tuple(sorted([*kept, model] if model else kept, key=lambda one: one.task)))

    @property
    def own_detector(self) -> ActiveModel | None:
        return next((one for one in self.models if one.task == DETECTOR_TASK), None)

    @property
    def own_scorers(self) -> list[ActiveModel]:
        return [one for one in self.models if one.task != DETECTOR_TASK]

    @property
    def detector(self) -> Instrument:
        from inference.analysis import current_instrument

        own = self.own_detector
        return replace(current_instrument(), weights_sha256=own.sha256) if own else current_instrument()

    @property
    def scorer(self) -> QualityInstrument:
        own, built_in = {one.task: Scorer(**one.scorer) for one in self.own_scorers}, quality_instrument()
        return replace(built_in, scorers=tuple(own.get(scorer.task, scorer) for scorer in built_in.scorers))

    def key_for(self, task: str) -> str:
        """Of the instrument that the task's model is a part of."""
        return self.detector.key if task == DETECTOR_TASK else self.scorer.key


def scorer_key() -> str:
    return Outfit.active().scorer.key


def outdated(outfit: Outfit) -> QuerySet[Job]:
    """The finished jobs of kept videos that these instruments have not had. A damaged file is no better for them."""
    finished = Job.objects.filter(state__in=(JobState.DONE, JobState.FAILED), video__erased_at=None)
    return finished.exclude(instrument_key=outfit.detector.key, scorer_key=outfit.scorer.key)


def backlog() -> int:
    """How many videos that have been analysed wait for the active instruments."""
    under_way = Job.objects.filter(state__in=(JobState.WAITING, JobState.RUNNING), analysis__isnull=False)
    return outdated(Outfit.active()).count() + under_way.count()


def folder_of(model: ActiveModel) -> Path:
    """This machine's copy of the model's files, fetched from storage the first time."""
    folder = Path(str(settings.FILE_UPLOAD_TEMP_DIR), "models", model.sha256)
    if not all((folder / name).is_file() for name, _ in model.files):
        _fetch(model.files, folder)
    return folder


def _fetch(files: Iterable[tuple[str, str]], folder: Path) -> None:
    """Each file appears whole or not at all, so workers on one machine can share the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for name, stored_as in files:
            with default_storage.open(stored_as) as stored, Path(scratch, name).open("wb") as copy:
                shutil.copyfileobj(stored, copy)
            Path(scratch, name).replace(folder / name)
