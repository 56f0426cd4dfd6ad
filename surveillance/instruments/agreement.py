"""How far a model agrees with the instrument in use: on one procedure, and over a trial. Pure functions.

Both say yes or no of each frame. For a detector that is "flagged", and for a quality model "adequate".
"""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.geometry import runs
from inference.measurement import FPS, Measurement
from inference.quality.record import Quality
from inference.quality.summary import adequate_by_frame, summarize_quality
from inference.summary import measured_in, summarize

Figures = dict[str, Any]
Flags = NDArray[np.bool_]
SIDES = ("current", "candidate")
CELLS = ("both", "current_only", "candidate_only", "neither")
MEASURES = {
    "fpd_percent": "FPD, %",
    "events": "Events a procedure",
    "measured_minutes": "Minutes measured",
    "objective": "Objective quality",
    "cleansing": "Cleansing",
    "adequate_percent": "Adequate view, %",
}
MOST_DISAGREEMENTS = 3


def of_detectors(pair: Sequence[Measurement], reviewed: Mapping[int, bool], **span: Any) -> Figures:
    """`reviewed` says, for some frames, whether reviewers saw a box. `span` is as for `summarize`."""
    sides, flags = {}, []
    for side, measurement in zip(SIDES, pair, strict=True):
        summary, flagged = summarize(measurement, **span), np.zeros(measurement.frames, bool)
        flagged[summary.boxes["frame"]] = True
        flags.append(flagged)
        sides[side] = {
            "fpd_percent": summary.fpd_percent,
            "events": len(summary.events),
            "measured_minutes": summary.measured_s / 60,
        }
    judged = measured_in(pair[0], **span) | measured_in(pair[1], **span)
    seen = {frame: has_box for frame, has_box in reviewed.items() if frame < len(judged) and judged[frame]}
    checked = {"boxed": sum(seen.values()), "clear": len(seen) - sum(seen.values())}
    for side, flagged in zip(SIDES, flags, strict=True):
        checked[f"{side}_missed"] = sum(has_box and not flagged[frame] for frame, has_box in seen.items())
        checked[f"{side}_false"] = sum(bool(flagged[frame]) and not has_box for frame, has_box in seen.items())
    return sides | _frames(flags, judged) | {"reviewed": checked}


def of_scorers(pair: Sequence[Quality], measurement: Measurement, **span: Any) -> Figures:
    sides = {}
    for side, quality in zip(SIDES, pair, strict=True):
        summary = summarize_quality(quality, measurement, **span)
        means = {name: summary.means and getattr(summary.means, name) for name in ("objective", "cleansing")}
        sides[side] = means | {"adequate_percent": summary.adequate_percent}
    return sides | _frames([adequate_by_frame(quality) for quality in pair], measured_in(measurement, **span))


def pooled(cases: Sequence[tuple[str, Figures]], failed: int) -> Figures:
    """`cases` holds each compared procedure's version and figures. Means are over procedures."""
    every = [figures for _, figures in cases]
    frames = {cell: sum(figures["frames"][cell] for figures in every) for cell in CELLS}
    reviewed = [figures["reviewed"] for figures in every if "reviewed" in figures]
    versions = sorted({version for version, _ in cases})
    return {
        "compared": len(cases),
        "failed": failed,
        "frames": frames,
        "kappa": _kappa(frames),
        "versions": [_means(name, [figures for version, figures in cases if version == name]) for name in versions],
        "reviewed": {name: sum(one[name] for one in reviewed) for name in reviewed[0]} if reviewed else None,
    }


def _frames(flags: Sequence[Flags], judged: Flags) -> Figures:
    first, second = flags
    cells = dict(zip(CELLS, (first & second, first & ~second, ~first & second, ~first & ~second), strict=True))
    apart = [(end - start, start, side) for side in SIDES for start, end in runs(cells[f"{side}_only"] & judged)]
    return {
        "frames": {cell: int((flags & judged).sum()) for cell, flags in cells.items()},
        "disagreements": [
            {"frame": int(start + length // 2), "seconds": round(length / FPS, 2), "only": side}
            for length, start, side in sorted(apart, reverse=True)[:MOST_DISAGREEMENTS]
        ],
    }


def _means(version: str, cases: Sequence[Figures]) -> Figures:
    means: Figures = {"version": version, "procedures": len(cases), "current": {}, "candidate": {}}
    for name in cases[0]["current"]:
        paired = [case for case in cases if all(case[side][name] is not None for side in SIDES)]
        for side in SIDES:
            means[side][name] = fmean(case[side][name] for case in paired) if paired else None
    return means


def _kappa(frames: Mapping[str, int]) -> float | None:
    """Cohen's, for a two-by-two table. It has no interval, because frames are not independent."""
    both, first, second, neither = (frames[cell] for cell in CELLS)
    spread = (both + first) * (first + neither) + (both + second) * (second + neither)
    return 2 * (both * neither - first * second) / spread if spread else None
