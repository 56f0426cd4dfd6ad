"""Invented recordings, pictures and tables."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.features.catalogue import Bench
from benchmarks.features.measuring import apart
from inference.synthetic.recording import draw_recording
from inference.synthetic.soiling import Soiling

DISTINCT_PICTURES, PICTURE_SIDE = 10, 576


def recording(bench: Bench) -> Path:
    """Of `size` seconds at 640 × 360, drawn once. benchmarks/video/speed.py times larger pictures."""
    path = bench.shared / f"{bench.size} s.mp4"
    if not path.exists():
        apart(lambda: draw_recording(path, seconds=bench.size, seed=bench.seed, flagged_share=0.1) and None)
    return path


def pictures(bench: Bench) -> list[Path]:
    """Alone in their folder. A few are drawn, and the rest are those, shifted."""
    paths = [bench.folder / f"{number:05}.jpg" for number in range(bench.size)]

    def draw() -> None:
        drawn = [Soiling(*bench.rng.uniform(0, 0.4, 3))(bench.rng, PICTURE_SIDE) for _ in range(DISTINCT_PICTURES)]
        for number, path in enumerate(paths):
            cv2.imwrite(str(path), np.roll(drawn[number % len(drawn)], number, 1).astype(np.uint8))

    apart(draw)
    return paths


def table(path: Path, columns: Mapping[str, Sequence[object] | np.ndarray]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def counts(rng: np.random.Generator, rows: int, rate: float = 0.03, dispersion: float = 0.25) -> dict[str, np.ndarray]:
    frames = rng.integers(9_000, 25_000, rows)
    flagged = np.minimum(rng.poisson(frames * rng.gamma(1 / dispersion, rate * dispersion, rows)), frames)
    return {"frames": frames, "flagged_frames": flagged, "boxes": flagged + flagged // 9}


def people(rng: np.random.Generator, rows: int) -> dict[str, Sequence[object] | np.ndarray]:
    return {"endoscopist": [f"Dr {n}" for n in rng.integers(20, size=rows)], "bowel_prep": rng.integers(5, 10, rows)}
