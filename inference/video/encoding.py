"""Writes H.264 that browsers and players take."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import av
import cv2

from inference.measurement import FPS
from inference.pixels import Image


def frame_of(rgb: Image) -> av.VideoFrame:
    """Of a picture with even sides. OpenCV converts several times as fast as FFmpeg."""
    yuv: Image = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
    return av.VideoFrame.from_ndarray(yuv, "yuv420p")


def write_video(
    target: Path | BinaryIO,
    frames: Iterable[av.VideoFrame],
    size: tuple[int, int],
    *,
    container_format: str | None = None,
    created_at: datetime | None = None,
    crf: int = 23,
) -> None:
    """At 30 fps. The container follows from a path's suffix unless it is named."""
    with av.open(str(target) if isinstance(target, Path) else target, "w", format=container_format) as container:
        if created_at:
            container.metadata["creation_time"] = created_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        stream = container.add_stream("libx264", rate=FPS, options={"preset": "ultrafast", "crf": str(crf), "g": "60"})
        stream.width, stream.height = (side + side % 2 for side in size)
        stream.pix_fmt = "yuv420p"
        stream.thread_type = "AUTO"
        for frame in frames:
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
