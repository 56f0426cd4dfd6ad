"""A folder of frames sorted by class, split by patient into training, validation and test sets."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Self

import numpy as np
from numpy.typing import NDArray

from inference.errors import InputError
from inference.pixels import Image
from inference.quality.field import Screen
from inference.quality.models import network_input
from inference.teaching.likeness import NEAR_BITS, has_near_duplicate, perceptual_hash
from inference.video.studies import Study, pictures_and_videos_in

SETS = ("training", "validation", "test")
SHARES = np.array([0.7, 0.15, 0.15])
SPLITS_TRIED = 500


@dataclass(frozen=True)
class Labelled:
    """A still, or a video whose frames share its label."""

    file: Path
    label: int
    patient: str


def labelled_in(folder: Path, classes: Sequence[str]) -> list[Labelled]:
    """From `CLASS/PATIENT/any name` or `CLASS/PATIENT_any name`."""
    found = []
    for file in pictures_and_videos_in(folder):
        name, *below = file.relative_to(folder).parts
        if name.lower() not in classes:
            raise InputError(file, f"is in none of the class folders {', '.join(classes)}")
        if len(below) == 1 and "_" not in file.stem:
            raise InputError(file, "does not name its patient: call it PATIENT_name, or put it in a folder PATIENT")
        patient = below[0] if below[1:] else file.stem.partition("_")[0]
        found.append(Labelled(file, classes.index(name.lower()), patient.casefold()))
    for label, name in enumerate(classes):
        if (count := len({each.patient for each in found if each.label == label})) < len(SETS):
            raise InputError(folder / name, f"holds pictures of {count} patients; a class needs 3, one for each set")
    return found


def split_patients(folder: Path, groups: Sequence[Sequence[Labelled]], seed: int) -> dict[str, str]:
    """Each patient's set. Of many seeded draws, the one that splits every class most nearly into the shares."""
    patients = sorted({each.patient for group in groups for each in group})
    rows = {patient: row for row, patient in enumerate(patients)}
    tables = [np.zeros((len(patients), 1 + max(each.label for each in group))) for group in groups]
    for table, group in zip(tables, groups, strict=True):
        np.add.at(table, ([rows[each.patient] for each in group], [each.label for each in group]), 1)
    counts = np.hstack(tables)
    rng, draws = np.random.default_rng(seed), []
    for attempt in range(SPLITS_TRIED):
        # A small set may hold every class three times over only in more even parts.
        sets = rng.choice(len(SETS), len(patients), p=SHARES if attempt % 2 else None)
        shares = np.eye(len(SETS))[sets].T @ counts / counts.sum(0)
        if shares.all():
            draws.append((np.abs(shares - SHARES[:, None]).sum(), sets.tolist()))
    if not draws:
        raise InputError(folder, "has too few patients to put every class in each of the three sets")
    return {patient: SETS[chosen] for patient, chosen in zip(patients, min(draws)[1], strict=True)}


@dataclass(frozen=True, eq=False)
class Examples:
    """What a network learns from, and is tested on."""

    inputs: Image
    labels: NDArray[np.int64]
    patients: NDArray[np.str_]
    sets: NDArray[np.str_]
    left_out: int = 0
    """Near-duplicates, or videos with too few qualified frames."""

    def rows(self, name: str) -> NDArray[np.intp]:
        return np.flatnonzero(self.sets == name)

    @classmethod
    def of_frames(
        cls,
        files: Sequence[Labelled],
        sets: Mapping[str, str],
        side: int,
        channels: int,
        progress: Callable[[float], None],
    ) -> Self:
        kept, left_out = [], 0
        # On disk, with no name: a site's frames can outgrow the memory.
        with TemporaryFile() as store:
            for file, screen in _distinct(files, sets, progress):
                if screen:
                    store.write(network_input(screen, side, channels).tobytes())
                    kept.append(file)
                left_out += not screen
            store.flush()
            inputs = np.memmap(store, np.uint8, "r", shape=(len(kept), side, side, channels))
        return cls.of(inputs, kept, sets, left_out)

    @classmethod
    def of(cls, inputs: Image, files: Sequence[Labelled], sets: Mapping[str, str], left_out: int) -> Self:
        patients = [file.patient for file in files]
        labels = np.array([file.label for file in files], np.int64)
        return cls(inputs, labels, np.array(patients), np.array([sets[each] for each in patients]), left_out)


def _distinct(
    files: Sequence[Labelled], sets: Mapping[str, str], progress: Callable[[float], None]
) -> Iterator[tuple[Labelled, Screen | None]]:
    """None for a near-duplicate within its patient and class, or of any frame in an earlier set.

    The hash ignores blur and light, so a likeness across one patient's classes is no duplicate.
    """
    seen: dict[tuple[str, int], list[int]] = {}
    earlier, done = np.zeros(0, np.uint64), 0
    for name in SETS:
        for file in (each for each in files if sets[each.patient] == name):
            own = seen.setdefault((file.patient, file.label), [])
            for picture in Study(file.file).pictures():
                screen = Screen(picture.frame)
                likeness = perceptual_hash(screen.survey)
                leaks = (np.bitwise_count(earlier ^ np.uint64(likeness)) <= NEAR_BITS).any()
                if leaks or has_near_duplicate(likeness, own):
                    yield file, None
                else:
                    own.append(likeness)
                    yield file, screen
            progress((done := done + 1) / len(files))
        earlier = np.array([likeness for hashes in seen.values() for likeness in hashes], np.uint64)
