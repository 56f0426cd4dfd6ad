"""A labelled set with a training side and a held-out side, which share no patient and no picture."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from inference.errors import InputError
from inference.teaching.likeness import has_near_duplicate
from inference.teaching.yolo import Example, read_examples, write_boxes, write_index

TRAIN, HELD_OUT = "images/train", "images/val"
HELD_OUT_SHARE = 0.25
SEEN_FILE = "taught.json"


@dataclass(frozen=True)
class Seen:
    """Whom and what a model was taught on."""

    patients: frozenset[str] = frozenset()
    hashes: frozenset[int] = frozenset()

    @classmethod
    def by(cls, model: Path) -> Self:
        file = model / SEEN_FILE
        return cls(*map(frozenset, json.loads(file.read_text()).values())) if file.exists() else cls()

    def adding(self, examples: Sequence[Example]) -> "Seen":
        return Seen(self.patients | {e.patient for e in examples}, self.hashes | {e.likeness for e in examples})

    def save(self, model: Path) -> None:
        (model / SEEN_FILE).write_text(json.dumps({"patients": sorted(self.patients), "hashes": sorted(self.hashes)}))

    def refuse_among(self, held_out: Sequence[Example]) -> None:
        for example in held_out:
            if example.patient in self.patients:
                raise InputError(
                    example.image, f"is held out, but patient {example.patient} is on the training side too"
                )
            if self.hashes and has_near_duplicate(example.likeness, self.hashes):
                raise InputError(example.image, "is held out, but a near-duplicate of it is on the training side")


@dataclass(frozen=True)
class Dataset:
    train: list[Example]
    held_out: list[Example]

    def __post_init__(self) -> None:
        if self.held_out:
            Seen().adding(self.train).refuse_among(self.held_out)

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(read_examples(folder / TRAIN), read_examples(folder / HELD_OUT))


def examples_in(folder: Path) -> list[Example]:
    examples = read_examples(folder)
    if not examples:
        raise InputError(folder, "holds no pictures" if folder.is_dir() else "is not a folder")
    return examples


def held_out_in(folder: Path) -> list[Example]:
    """A labelled set's held-out side, or all of a plain folder of labelled pictures."""
    if not (folder / TRAIN).is_dir():
        return examples_in(folder)
    if held_out := Dataset.read(folder).held_out:
        return held_out
    raise InputError(folder, "has no held-out pictures; import some with --side held-out")


def import_labels(source: Path, folder: Path, side: str | None = None) -> Dataset:
    """Adds labelled pictures to the set, all or none; one with a name already there replaces it.

    Without a side, a known patient stays where they are, and new ones keep a quarter of the patients held out.
    """
    arrivals = examples_in(source)
    names = {example.image.stem: example for example in arrivals}
    if twin := next((example for example in arrivals if names[example.image.stem] is not example), None):
        raise InputError(twin.image, "has the same name as another picture in this import")
    known = {part: read_examples(folder / part) for part in (TRAIN, HELD_OUT)}
    sides = {example.patient: part for part, examples in known.items() for example in examples}
    added: dict[str, list[Example]] = {TRAIN: [], HELD_OUT: []}
    for example in arrivals:
        example.planes()  # refuses a damaged picture before anything is copied
        short = list(sides.values()).count(HELD_OUT) < HELD_OUT_SHARE * len(sides)
        added[side or sides.setdefault(example.patient, HELD_OUT if short else TRAIN)].append(example)
    dataset = Dataset(*([e for e in known[part] if e.image.stem not in names] + added[part] for part in added))
    _copy(added, folder, [e.image for examples in known.values() for e in examples if e.image.stem in names])
    return dataset


def _copy(added: dict[str, list[Example]], folder: Path, replaced: list[Path]) -> None:
    written = set()
    for part, examples in added.items():
        (folder / part).mkdir(parents=True, exist_ok=True)
        for example in examples:
            written.add(target := folder / part / example.image.name)
            shutil.copyfile(example.image, target)
            write_boxes(target, example.boxes)
    for image in set(replaced) - written:
        image.unlink()
    write_index(folder, TRAIN, HELD_OUT)
