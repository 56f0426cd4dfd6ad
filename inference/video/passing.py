"""One pass over a recording, as every instrument makes it, so that all of them see the same pixels."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path

import cv2

from inference.measurement import FPS
from inference.video.container import probe
from inference.video.prefetch import prefetched
from inference.video.timeline import Picture, pictures

File = str | PathLike[str]


def as_paths(files: File | Sequence[File]) -> list[Path]:
    """What only acts like a path, such as a file in a bucket, is left as it is."""
    listed = [files] if isinstance(files, str | PathLike) else files
    return [Path(file) if isinstance(file, str | PathLike) else file for file in listed]


def one_pass(
    parts: Sequence[Path],
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
    beside: Callable[[Picture], None] | None = None,
) -> Iterator[Picture]:
    """`beside` sees each picture on the decoding thread, and so takes no time from the caller while a core is free."""
    if not parts:
        raise ValueError("a recording needs at least one file")
    # Probing every part first also refuses a bad last one before the first is decoded.
    expected_frames = max(1, FPS * sum(probe(part).duration_s for part in parts)) if progress or parts[1:] else 1
    cv2.setNumThreads(0)  # waking its threads costs more than these small pictures do

    def decoded() -> Generator[Picture, None, None]:
        with closing(pictures(parts, threads=threads, for_thumbnails=True)) as source:
            for picture in source:
                if beside:
                    beside(picture)
                yield picture

    for picture in prefetched(decoded()):
        yield picture
        if progress:
            progress(min(1, picture.frames.stop / expected_frames))
