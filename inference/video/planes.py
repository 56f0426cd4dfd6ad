"""A decoded frame's YUV planes, and the thumbnail that the networks see. No full frame is converted to RGB."""

from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane

from inference.pixels import Image

THUMBNAIL_SIDE = 384


@dataclass(frozen=True, eq=False)
class Planes:
    """8-bit 4:2:0 planes. They are views of the decoder's memory, so they must not be written to."""

    y: Image
    u: Image
    v: Image

    @property
    def scale(self) -> int:
        """Stored pixels to one of the thumbnail: the power of two that brings the shorter side within its limit."""
        return 1 << ((min(self.y.shape) - 1) // THUMBNAIL_SIDE).bit_length()

    def thumbnail(self, scale: int | None = None) -> Image:
        """Y, U and V stacked at one size. Averaging, unlike sampling, keeps a trace of a one-pixel stroke."""
        scale = scale or self.scale
        rows, columns = self.y.shape[0] // scale, self.y.shape[1] // scale
        small = np.empty((3, rows, columns), np.uint8)
        _shrink(self.y, scale, small[0])
        for plane, out in ((self.u, small[1]), (self.v, small[2])):
            if scale == 1:
                cv2.resize(plane, (columns, rows), out)
            else:
                _shrink(plane, scale // 2, out)
        return small


def planes_of(frame: av.VideoFrame) -> Planes:
    if frame.format.name not in ("yuv420p", "yuvj420p"):
        frame = frame.reformat(format="yuv420p", interpolation="FAST_BILINEAR", threads=1)
    return Planes(*map(_view, frame.planes))


def _view(plane: VideoPlane) -> Image:
    return np.ndarray((plane.height, plane.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1))


def _shrink(plane: Image, factor: int, out: Image) -> None:
    """By halves, which is the only factor that OpenCV averages with vector instructions."""
    rows, columns = out.shape
    plane = plane[: rows * factor, : columns * factor]
    while factor > 2:
        factor //= 2
        plane = cv2.resize(plane, (columns * factor, rows * factor), interpolation=cv2.INTER_AREA)
    cv2.resize(plane, (columns, rows), out, interpolation=cv2.INTER_AREA)
