"""Quality over a span, and FPD by quality. Needs no decoding, so a span can change freely."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.geometry import runs
from inference.measurement import FPS, Measurement
from inference.quality.instrument import QualityInstrument
from inference.quality.record import SCORES, Quality
from inference.quality.scales import ADEQUATE_OBJECTIVE, GOOD_SCORE, Cleaning
from inference.summary import measured_in

BANDS = ("poor", "fair", "good")
# One poor sample is a passing smear. A stretch takes two in a row.
LEAST_POOR_S = 1.6
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Means:
    """Scores run from 1 to 5, and 5 is best. The rest are shares. None is what could not be judged."""

    objective: float
    blur: float
    illumination: float
    glare: float
    cleansing: float | None
    bubbles: float | None
    bile: float | None
    debris: float | None
    open: float


@dataclass(frozen=True)
class Band:
    """Poor frames fail the gate. Good ones pass it with objective quality and cleansing both at 4 or more."""

    name: str
    frames: int
    flagged_frames: int

    @property
    def fpd_percent(self) -> float | None:
        return _percent(self.flagged_frames, self.frames)


@dataclass(frozen=True)
class Stretch:
    start_s: float
    end_s: float
    reason: str


@dataclass(frozen=True)
class QualitySummary:
    means: Means | None
    """None where no frame was scored."""
    thirds: tuple[Means | None, ...]
    bands: tuple[Band, ...]
    poor: tuple[Stretch, ...]
    instrument: QualityInstrument

    @property
    def scored_frames(self) -> int:
        return sum(band.frames for band in self.bands)

    @property
    def adequate_frames(self) -> int:
        return sum(band.frames for band in self.bands[1:])

    @property
    def adequate_flagged_frames(self) -> int:
        return sum(band.flagged_frames for band in self.bands[1:])

    @property
    def adequate_percent(self) -> float | None:
        return _percent(self.adequate_frames, self.scored_frames)

    @property
    def adequate_minutes(self) -> float | None:
        return self.adequate_frames / FPS / 60 if self.scored_frames else None

    @property
    def adequate_fpd_percent(self) -> float | None:
        return _percent(self.adequate_flagged_frames, self.adequate_frames)

    @property
    def covariates(self) -> tuple[float, float] | None:
        """Mean objective quality and mean cleansing, for comparisons to allow for."""
        means = self.means
        return (means.objective, means.cleansing) if means and means.cleansing is not None else None

    def as_dict(self) -> dict[str, Any]:
        return {
            "scored_frames": self.scored_frames,
            "adequate_frames": self.adequate_frames,
            "adequate_percent": self.adequate_percent,
            "adequate_minutes": self.adequate_minutes,
            "adequate_flagged_frames": self.adequate_flagged_frames,
            "adequate_fpd_percent": self.adequate_fpd_percent,
            "means": self.means and asdict(self.means),
            "thirds": [third and asdict(third) for third in self.thirds],
            "bands": [asdict(band) | {"fpd_percent": band.fpd_percent} for band in self.bands],
            "poor": [asdict(stretch) for stretch in self.poor],
            "instrument": self.instrument.as_dict(),
        }


def summarize_quality(
    quality: Quality,
    measurement: Measurement,
    start_s: float | None = None,
    end_s: float | None = None,
    *,
    draws_graphics: bool = False,
) -> QualitySummary:
    """Over the same frames that `summarize` measures."""
    if quality.frames != measurement.frames:
        raise ValueError("the quality scores and the measurement are of different recordings")
    flagged = np.zeros(measurement.frames, bool)
    flagged[measurement.boxes["frame"]] = True
    return summarize_frames(quality, measured_in(measurement, start_s, end_s, draws_graphics=draws_graphics), flagged)


def summarize_frames(quality: Quality, counted: Flags, flagged: Flags) -> QualitySummary:
    nearest = nearest_samples(quality)
    frames = np.flatnonzero(counted & (nearest >= 0))
    scores = quality.samples[nearest[frames]]
    good = (scores["objective"] >= GOOD_SCORE) & (scores["cleansing"] >= GOOD_SCORE)
    band = scores["adequate"] * (1 + good)
    poor = np.zeros(quality.frames, bool)
    poor[frames] = ~scores["adequate"]
    return QualitySummary(
        means=means_of(scores),
        thirds=tuple(map(means_of, np.array_split(scores, 3))),
        bands=tuple(
            Band(name, int((band == rank).sum()), int(flagged[frames[band == rank]].sum()))
            for rank, name in enumerate(BANDS)
        ),
        poor=tuple(
            Stretch(start / FPS, end / FPS, reason_for(quality.samples[nearest[start:end]]))
            for start, end in runs(poor)
            if end - start >= LEAST_POOR_S * FPS
        ),
        instrument=quality.instrument,
    )


def nearest_samples(quality: Quality) -> NDArray[np.intp]:
    """For each frame, the row of the sample that stands for it; -1 where none lies within one step."""
    sampled, frames = quality.samples["frame"], np.arange(quality.frames)
    if not len(sampled):
        return np.full(quality.frames, -1)
    nearest = np.searchsorted((sampled[1:] + sampled[:-1]) / 2, frames)
    return np.where(np.abs(sampled[nearest] - frames) < quality.instrument.every_frames, nearest, -1)


def adequate_by_frame(quality: Quality) -> Flags:
    """False for a frame that was not scored, too."""
    return np.append(quality.samples["adequate"], False)[nearest_samples(quality)]


def means_of(scores: NDArray[np.void]) -> Means | None:
    if not len(scores):
        return None
    judged = {name: scores[name][~np.isnan(scores[name])] for name in (*SCORES, "open")}
    means: dict[str, Any] = {
        name: round(float(values.mean(dtype=float)), 4) if len(values) else None for name, values in judged.items()
    }
    return Means(**means)


def reason_for(scores: NDArray[np.void]) -> str:
    """The commonest cause for which these samples fail the gate."""
    unclear, dirty = scores["objective"] <= ADEQUATE_OBJECTIVE, scores["cleaning"] == Cleaning.INADEQUATE
    weakest = np.argmin([scores[name] for name in ("illumination", "blur", "glare")], 0)
    thickest = np.argmax([scores[name] for name in ("debris", "bile", "bubbles")], 0)
    counts = {name: unclear & (weakest == rank) for rank, name in enumerate(("poor light", "blur", "glare"))}
    counts |= {name: dirty & (thickest == rank) for rank, name in enumerate(("debris", "bile", "bubbles"))}
    counts["collapsed"] = ~scores["open"] & ~unclear & ~dirty
    return max(counts, key=lambda name: int(counts[name].sum()))


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None
