"""Sorts files and folders into studies that are read picture by picture: a video, a still, or a folder of frames."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from inference.errors import InputError
from inference.video.container import STILL_SUFFIXES, VIDEO_SUFFIXES, open_video
from inference.video.passing import one_pass
from inference.video.timeline import Picture, pictures

MOVING_SUFFIXES = VIDEO_SUFFIXES | {".gif"}


@dataclass(frozen=True)
class Study:
    path: Path
    frames: tuple[Path, ...] = ()
    """A folder's stills, in order."""

    @property
    def is_video(self) -> bool:
        if self.frames:
            return False
        with open_video(self.path) as video:
            return not video.is_still

    def pictures(self, progress: Callable[[float], None] | None = None) -> Iterator[Picture]:
        if not self.frames:
            yield from one_pass([self.path], progress=progress)
        for done, file in enumerate(self.frames, 1):
            with closing(pictures([file], threads=1, for_thumbnails=True)) as decoded:
                yield next(decoded)
            if progress:
                progress(done / len(self.frames))


def find_studies(paths: Sequence[Path]) -> list[Study]:
    """In the order given. Below a folder, each video is a study, and so is each folder of stills with no video."""
    studies = []
    for path in paths:
        if not path.exists():
            raise InputError(path, "does not exist")
        studies += _studies_in(path) if path.is_dir() else [Study(path)]
    return studies


def pictures_and_videos_in(folder: Path) -> list[Path]:
    """To any depth, with frame2 before frame10."""
    files = (
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in STILL_SUFFIXES | MOVING_SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        and file.is_file()
    )
    return sorted(files, key=lambda file: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)), file))


def _studies_in(folder: Path) -> list[Study]:
    folders = defaultdict(list)
    for file in pictures_and_videos_in(folder):
        folders[file.parent].append(file)
    if not folders:
        raise InputError(folder, "holds no video or picture")
    studies = []
    for parent, files in folders.items():
        videos = [Study(file) for file in files if file.suffix.lower() in MOVING_SUFFIXES]
        studies += videos or [Study(parent, tuple(files))]
    return studies
