"""What an analysis keeps: results for each frame of the 30 fps timeline, and what produced them."""

import hashlib
import io
import json
from dataclasses import asdict, dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

FPS = 30
FORMAT = 1
BOX = np.dtype([("frame", "<i4"), ("xyxy", "<f4", 4), ("confidence", "<f4")])

Rect = tuple[int, int, int, int]


class View(IntEnum):
    """What a frame shows. Only INSIDE is measured, or ever shown to anyone."""

    INSIDE = 0
    NO_SIGNAL = 1
    OUTSIDE = 2


@dataclass(frozen=True)
class Instrument:
    """Everything that decides a count. Counts from different instruments are never compared."""

    weights_sha256: str
    confidence: float
    event_iou: float
    event_gap_s: float
    revision: int

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Scene:
    """A stretch of one screen layout. Places are in the file's displayed pixels."""

    first_frame: int
    width: int
    height: int
    picture: Rect
    outline: tuple[tuple[int, int], ...]
    """The endoscopic picture's own edge, inside `picture`: all beyond it is margin."""
    captions: tuple[Rect, ...]
    """Text and insets that stay put over the picture."""


class Landmark(NamedTuple):
    """A key frame from which decoding can start again: its time on the timeline, its file, and its place there."""

    time_s: float
    part: int
    pts: int
    byte: int


@dataclass(frozen=True)
class Marker:
    """One look of the device's alert, and how many boxes had it."""

    shape: str
    colour: str
    rgb: tuple[int, int, int]
    boxes: int


@dataclass(frozen=True)
class Screening:
    """How the cheap screen did. `sampled` frames that it passed over went through the detector all the same."""

    picked: int
    sampled: int
    missed: int
    full_pass: bool
    faint: int = 0
    """Flagged pictures on which the screen lit up barely, or not at all."""


@dataclass(frozen=True, eq=False)
class Measurement:
    views: NDArray[np.uint8]
    """A `View` for each frame."""
    frozen: NDArray[np.bool_]
    graphics: NDArray[np.bool_]
    """Whether the device's permanent graphics were on screen."""
    boxes: NDArray[np.void]
    """Rows of `BOX`, in frame order."""
    scenes: tuple[Scene, ...]
    markers: tuple[Marker, ...]
    screening: Screening
    instrument: Instrument
    warnings: tuple[str, ...]
    landmarks: tuple[Landmark, ...] = ()

    @property
    def frames(self) -> int:
        return len(self.views)

    def scene_at(self, frame: int) -> Scene:
        return next(scene for scene in reversed(self.scenes) if scene.first_frame <= frame)

    def to_bytes(self) -> bytes:
        """A compressed NumPy archive, with no pickles, that `from_bytes` reads."""
        notes = {
            "format": FORMAT,
            "scenes": [asdict(scene) for scene in self.scenes],
            "markers": [asdict(marker) for marker in self.markers],
            "screening": asdict(self.screening),
            "instrument": asdict(self.instrument),
            "warnings": self.warnings,
            "landmarks": self.landmarks,
        }
        archive = io.BytesIO()
        np.savez_compressed(
            archive,
            views=self.views,
            frozen=self.frozen,
            graphics=self.graphics,
            boxes=self.boxes,
            notes=json.dumps(notes),
        )
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data)) as archive:
            notes = json.loads(str(archive["notes"]))
            return cls(
                views=archive["views"],
                frozen=archive["frozen"],
                graphics=archive["graphics"],
                boxes=archive["boxes"],
                scenes=tuple(
                    Scene(
                        scene["first_frame"],
                        scene["width"],
                        scene["height"],
                        tuple(scene["picture"]),
                        tuple(map(tuple, scene["outline"])),
                        tuple(map(tuple, scene["captions"])),
                    )
                    for scene in notes["scenes"]
                ),
                markers=tuple(Marker(**marker | {"rgb": tuple(marker["rgb"])}) for marker in notes["markers"]),
                screening=Screening(**notes["screening"]),
                instrument=Instrument(**notes["instrument"]),
                warnings=tuple(notes["warnings"]),
                landmarks=tuple(map(Landmark._make, notes["landmarks"])),
            )
