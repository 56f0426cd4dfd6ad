"""A decoded frame's YUV planes, and the thumbnail that the networks see. No full frame is converted to RGB."""

from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane

from inference.pixels import Image


@dataclass(frozen=True, eq=False)
class Planes:
    """8-bit 4:2:0 planes. They are views of the decoder's memory, so they must not be written to."""

    y: Image
    u: Image
    v: Image

    def scale_for(self, largest_side: int) -> int:
        """Stored pixels to one of the thumbnail: the power of two that brings the shorter side within the limit."""
        return 1 << (int(min(self.y.shape) - 1) // largest_side).bit_length()

    def crop(self, x1: int, y1: int, x2: int, y2: int) -> "Planes":
        """The corner must be even, to lie on a chroma sample."""
        half = np.s_[y1 // 2 : (y2 + 1) // 2, x1 // 2 : (x2 + 1) // 2]
        return Planes(self.y[y1:y2, x1:x2], self.u[half], self.v[half])

    def thumbnail(self, scale: int) -> Image:
        """Y, U and V stacked at one size. Averaging, unlike sampling, keeps a trace of a one-pixel stroke."""
        rows, columns = self.y.shape[0] // scale, self.y.shape[1] // scale
        small = np.empty((3, rows, columns), np.uint8)
        shrink(self.y, scale, small[0])
        for plane, out in ((self.u, small[1]), (self.v, small[2])):
            if scale == 1:
                cv2.resize(plane, (columns, rows), out)
            else:
                shrink(plane, scale // 2, out)
        return small


def planes_of(frame: av.VideoFrame) -> Planes:
    if frame.format.name not in ("yuv420p", "yuvj420p"):
        frame = frame.reformat(format="yuv420p", interpolation="FAST_BILINEAR", threads=1)
    return Planes(*map(_view, frame.planes))


def _view(plane: VideoPlane) -> Image:
    return np.ndarray((plane.height, plane.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1))


def shrink(plane: Image, factor: int, out: Image) -> None:
    """By halves, which is the only factor that OpenCV averages with vector instructions."""
    rows, columns = out.shape
    plane = plane[: rows * factor, : columns * factor]
    while factor > 2:
        factor //= 2
        plane = cv2.resize(plane, (columns * factor, rows * factor), interpolation=cv2.INTER_AREA)
    cv2.resize(plane, (columns, rows), out, interpolation=cv2.INTER_AREA)
