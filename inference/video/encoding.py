"""Writes H.264 that browsers and players take."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import av

from inference.measurement import FPS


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
