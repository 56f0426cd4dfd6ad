"""One study's quality, as the plain values that scripts take."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.quality.models import QualityModel
from inference.quality.record import NOT_JUDGED, Quality
from inference.quality.scales import ADEQUATE_CLEANSING, ADEQUATE_SHARE, CLASSES, TASKS, Kind, Task
from inference.quality.scoring import Sampler
from inference.quality.summary import Means, QualitySummary, means_of, summarize_frames
from inference.video.studies import Study


@dataclass(frozen=True)
class Rating:
    study: Study
    quality: Quality
    warnings: tuple[str, ...]

    @property
    def kind(self) -> Kind:
        return Kind(self.quality.instrument.kind)

    @property
    def is_timed(self) -> bool:
        """Pictures that are scored one by one have no times: a capsule's rate varies, and a folder has none."""
        return self.quality.instrument.every_frames > 1

    @cached_property
    def summary(self) -> QualitySummary:
        every = np.ones(self.quality.frames, bool)
        return summarize_frames(self.quality, every, ~every)

    @property
    def adequate(self) -> bool | None:
        """A capsule study by its mean cleansing, and any other when half of its frames are. None if none was scored."""
        means, percent = self.summary.means, self.summary.adequate_percent
        if means is None or percent is None:
            return None
        if self.kind == Kind.CAPSULE:
            return means.cleansing is not None and means.cleansing >= ADEQUATE_CLEANSING
        return percent >= 100 * ADEQUATE_SHARE

    def as_dict(self) -> dict[str, Any]:
        """What `cadewatch quality --json` prints."""
        summary, samples = self.summary, self.quality.samples
        thirds = [{"objective": each.objective, "cleansing": each.cleansing} for each in summary.thirds if each]
        rating = {
            "file": str(self.study.path),
            "kind": self.kind.value,
            **self._scores(summary.means, samples, self.adequate),
            "frames": self.quality.frames,
            "scored_frames": summary.scored_frames,
            "adequate_percent": summary.adequate_percent,
            "adequate_minutes": summary.adequate_minutes if self.is_timed else None,
            "thirds": thirds if len(thirds) == 3 else None,
            "poor": [asdict(stretch) for stretch in summary.poor] if self.is_timed else None,
            "instrument": self.quality.instrument.as_dict(),
            "warnings": self.warnings,
        }
        if self.study.frames:
            rating["pictures"] = [
                {"file": str(file), **self._scores(means_of(sample), sample, bool(sample["adequate"][0]))}
                for file, sample in zip(self.study.frames, samples[:, None], strict=True)
            ]
        return rating

    def _scores(self, means: Means | None, samples: NDArray[np.void], adequate: bool | None) -> dict[str, Any]:
        """The classes are those of the middle sample."""
        scores = asdict(means) if means else dict.fromkeys(field.name for field in fields(Means))
        cleanings = np.sort(samples["cleaning"][samples["cleaning"] != NOT_JUDGED])
        del scores["open"]
        opened = means.open >= ADEQUATE_SHARE if means and Task.EXPANSION in TASKS[self.kind] else None
        return scores | {
            "cleaning": CLASSES[Task.CLEANING][cleanings[len(cleanings) // 2]] if len(cleanings) else None,
            "expansion": None if opened is None else CLASSES[Task.EXPANSION][opened],
            "qualified": adequate if Task.QUALIFIED in TASKS[self.kind] else None,
            "adequate": adequate,
        }


def rate(
    study: Study,
    kind: Kind = Kind.COLON,
    models: Sequence[QualityModel] = (),
    progress: Callable[[float], None] | None = None,
) -> Rating:
    sampler = Sampler(models, kind, every_picture=not study.is_video)
    for picture in study.pictures(progress):
        sampler.read(picture)
    warnings = [f"Pictures that do not look like the inside of a patient, and so are not adequate: {sampler.strange}."]
    return Rating(study, sampler.quality(), tuple(warnings) * bool(sampler.strange))
