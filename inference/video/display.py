"""From stored pixels to displayed ones: pixel aspect, then the rotation flag."""

from dataclasses import dataclass
from typing import Self

import av
import numpy as np
from numpy.typing import ArrayLike, NDArray

from inference.pixels import Image


@dataclass(frozen=True)
class Display:
    stored_width: int
    stored_height: int
    stretched_width: int
    turns: int = 0
    """Quarter turns, anticlockwise."""

    @classmethod
    def of(cls, frame: av.VideoFrame, stream: av.VideoStream, first: bool) -> Self:
        """The stream's aspect holds for its first size. After a change of size only the decoder knows it."""
        aspect = (stream if first else stream.codec_context).sample_aspect_ratio or 1
        # Not `frame.side_data`: reading it makes PyAV free an ICC profile's name twice, and crash.
        return cls(frame.width, frame.height, round(frame.width * aspect), round(frame.rotation / 90) % 4)

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.stretched_width, self.stored_height
        return (height, width) if self.turns % 2 else (width, height)

    def points(self, stored: ArrayLike) -> NDArray[np.float64]:
        points = np.asarray(stored, np.float64).reshape(-1, 2) * (self.stretched_width / self.stored_width, 1)
        for width in (self.stretched_width, self.stored_height, self.stretched_width)[: self.turns]:
            points = np.stack([points[:, 1], width - points[:, 0]], 1)
        return points

    def boxes(self, stored: ArrayLike) -> NDArray[np.float64]:
        return np.sort(self.points(stored).reshape(-1, 2, 2), axis=1).reshape(-1, 4)

    def picture(self, frame: av.VideoFrame) -> Image:
        """The frame as a player shows it, in BGR."""
        picture: Image = frame.to_ndarray(width=self.stretched_width, height=self.stored_height, format="bgr24")
        return np.ascontiguousarray(np.rot90(picture, self.turns))
