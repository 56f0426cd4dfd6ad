"""The list of features, and the process that times them at one size."""

import gc
import importlib
import os
import tempfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.features.measuring import Cost, apart
from cadewatch.home import isolate, start_django

# In this order: the procedures are seeded into empty tables, so whatever adds others comes last.
FEATURES = ("pictures", "statistics", "surveillance", "reports", "operations", "tables", "intake")
# What a server has loaded once it has been in use.
LOADED = (
    "cadewatch.wsgi",
    "inference.analysis",
    "inference.excerpts",
    "openpyxl",
    "reports.checking",
    "reports.sealing",
    "reports.studies.document",
    "reports.writing.outline",
    "scipy.stats",
    "surveillance.stats.validation.study",
)


@dataclass(frozen=True)
class Bench:
    size: int
    seed: int
    rng: np.random.Generator
    folder: Path
    """Of this feature alone."""
    shared: Path
    times: int
    """How many times the small size this is."""


@dataclass(frozen=True)
class Description:
    name: str
    size: int
    """Of the small input; 0 where there is no input."""
    unit: str


Costs = Iterator[tuple[str, Cost]]
Feature = Callable[[Bench], Costs]
_features: dict[str, tuple[Description, Feature]] = {}
_here: list[tuple[Path, int, int]] = []


def feature(name: str, size: int = 0, unit: str = "") -> Callable[[Feature], Feature]:
    """The function prepares its input, and yields each interface's name and cost."""

    def add(function: Feature) -> Feature:
        _features[name] = Description(name, size, unit), function
        return function

    return add


def start(folder: Path, times: int, seed: int) -> None:
    """Tasks go to a broker that no worker reads, and mail nowhere."""
    isolate(folder / "home")
    os.environ |= {"CELERY_BROKER_URL": "memory://localhost/", "EMAIL_URL": "dummymail://"}
    start_django()
    for name in (*LOADED, *(f"{__package__}.{name}" for name in FEATURES)):
        importlib.import_module(name)
    gc.freeze()
    _here.append((folder, times, seed))


def describe() -> list[Description]:
    return [description for description, _ in _features.values()]


def time_feature(name: str) -> dict[str, Cost]:
    ((shared, times, seed),), (description, function) = _here, _features[name]
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    with tempfile.TemporaryDirectory(dir=shared) as folder:
        bench = Bench(description.size * times, seed, rng, Path(folder), shared, times)
        return apart(lambda: dict(function(bench)))
