"""What scoring keeps: the scores of each sampled picture, and what produced them."""

import io
import json
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from inference.quality.instrument import QualityInstrument

FORMAT = 1
SCORES = ("objective", "blur", "illumination", "glare", "cleansing", "bubbles", "bile", "debris")
SAMPLE = np.dtype(
    [("frame", "<i4"), *((name, "<f4") for name in SCORES), ("cleaning", "i1"), ("open", "?"), ("adequate", "?")]
)
NOT_JUDGED = -1


@dataclass(frozen=True, eq=False)
class Quality:
    samples: NDArray[np.void]
    """Rows of `SAMPLE`, in frame order. What could not be judged is NaN, and for `cleaning` `NOT_JUDGED`."""
    frames: int
    """The length of the timeline, or the number of pictures where each is scored."""
    instrument: QualityInstrument

    def to_bytes(self) -> bytes:
        """A compressed NumPy archive, with no pickles, that `from_bytes` reads."""
        notes = {"format": FORMAT, "frames": self.frames, "instrument": self.instrument.as_dict()}
        archive = io.BytesIO()
        np.savez_compressed(archive, samples=self.samples, notes=json.dumps(notes))
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data)) as archive:
            notes = json.loads(str(archive["notes"]))
            if notes["format"] > FORMAT:
                raise ValueError(f"these quality scores are in format {notes['format']}, of a later cadewatch")
            return cls(archive["samples"], notes["frames"], QualityInstrument.from_dict(notes["instrument"]))
