"""The counts that a comparison starts from, and their description."""

import statistics
from dataclasses import dataclass
from operator import truediv

from inference.measurement import FPS


@dataclass(frozen=True)
class Tally:
    """One procedure's counts. `frames` are measured frames, and never zero."""

    frames: int
    flagged_frames: int
    seconds: float | None = None
    boxes: int | None = None
    events: tuple[int, ...] | None = None
    """How many last at least each of `DURATION_CLASSES_S`."""
    site: str | None = None
    endoscopist: str | None = None
    bowel_prep: int | str | None = None
    """A score, or a word such as "good"."""
    quality: tuple[float, ...] | None = None
    """Scores of the images, the same ones in the same order for every procedure that has them."""

    @property
    def fpd_percent(self) -> float:
        return 100 * self.flagged_frames / self.frames

    @property
    def minutes(self) -> float:
        return (self.seconds or self.frames / FPS) / 60


@dataclass(frozen=True)
class Group:
    name: str
    tallies: tuple[Tally, ...]

    @property
    def fpd_percents(self) -> list[float]:
        """Sorted, so that nothing computed from them depends on the order of rows."""
        return sorted(tally.fpd_percent for tally in self.tallies)


@dataclass(frozen=True)
class Description:
    """Means and SDs are over procedures. None is not measured, or not defined for so few."""

    name: str
    n: int
    frames: int
    flagged_frames: int
    mean_fpd_percent: float | None
    sd_fpd_percent: float | None
    median_fpd_percent: float | None
    mean_flagged_frames_per_minute: float | None
    sd_flagged_frames_per_minute: float | None
    mean_boxes: float | None
    mean_events: tuple[float, ...] | None
    mean_events_per_minute: tuple[float, ...] | None


def describe(group: Group) -> Description:
    tallies, fpds = group.tallies, group.fpd_percents
    minutes = [tally.minutes for tally in tallies]
    rates = [tally.flagged_frames / length for tally, length in zip(tallies, minutes, strict=True)]
    boxes = [tally.boxes for tally in tallies if tally.boxes is not None]
    events = [tally.events for tally in tallies if tally.events is not None]
    by_length = list(zip(*events, strict=True)) if len(events) == len(tallies) else []
    return Description(
        name=group.name,
        n=len(tallies),
        frames=sum(tally.frames for tally in tallies),
        flagged_frames=sum(tally.flagged_frames for tally in tallies),
        mean_fpd_percent=_mean(fpds),
        sd_fpd_percent=_sd(fpds),
        median_fpd_percent=statistics.median(fpds) if fpds else None,
        mean_flagged_frames_per_minute=_mean(rates),
        sd_flagged_frames_per_minute=_sd(rates),
        mean_boxes=_mean(boxes) if len(boxes) == len(tallies) else None,
        mean_events=tuple(map(statistics.fmean, by_length)) or None,
        mean_events_per_minute=tuple(statistics.fmean(map(truediv, each, minutes)) for each in by_length) or None,
    )


def _mean(values: list[float] | list[int]) -> float | None:
    return statistics.fmean(values) if values else None


def _sd(values: list[float]) -> float | None:
    return statistics.stdev(values) if len(values) > 1 else None
