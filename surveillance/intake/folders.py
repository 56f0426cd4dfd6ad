"""Where a source reads from: a folder on this machine or in a bucket, inside what the operator allows."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.core.exceptions import ValidationError

from audit.buckets import SCHEME, Place, S3Path


class Sighting(NamedTuple):
    size: int
    modified_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Sighting":
        # A recorder's clock can give a time that the database's column cannot hold.
        return cls(status.st_size, max(-(2**63), min(status.st_mtime_ns, 2**63 - 1)))


def refusal(cause: str) -> ValidationError:
    return ValidationError({"folder": cause})


def lies_in(inner: object, outer: object) -> bool:
    return f"{inner}/".startswith(f"{outer}".rstrip("/") + "/")


def allowed_folder(address: str) -> Place:
    """Links are resolved first, so that none leads out of what is allowed."""
    allowed = [one if one.startswith(SCHEME) else os.path.realpath(one) for one in settings.SOURCE_FOLDERS]
    folder: Place
    if address.startswith(SCHEME):
        if settings.S3_SERVER is None:
            raise refusal("This installation has no S3 server. Its operator names one in CADEWATCH_S3_URL.")
        if {"", ".", ".."} & set(address.removeprefix(SCHEME).rstrip("/").split("/")):
            raise refusal("Give a bucket and a folder in it, such as s3://recorders/room-1.")
        folder = S3Path.at(settings.S3_SERVER, address)
    elif Path(address).is_absolute():
        folder = Path(os.path.realpath(address))
    else:
        raise refusal("Give the full path, such as /mnt/recorders/room-1 or s3://recorders/room-1.")
    if not any(lies_in(folder, one) for one in allowed):
        raise refusal(f"The operator allows sources only in {', '.join(allowed)} (CADEWATCH_SOURCES).")
    return folder


def try_opening(folder: Place) -> None:
    try:
        next(folder.objects() if isinstance(folder, S3Path) else folder.iterdir(), None)
    except OSError as error:
        raise refusal(f"This server cannot open it: {error.strerror}.") from None


def list_videos(folder: Place) -> tuple[dict[str, Sighting], bool]:
    """The video files at any depth, and whether every subfolder could be read. Opens none of them."""
    from inference.video.container import VIDEO_SUFFIXES

    def is_video(name: str) -> bool:
        return "." + name.rpartition(".")[2].lower() in VIDEO_SUFFIXES

    def walk(path: str, prefix: str) -> Iterator[tuple[str, Sighting]]:
        """Links are not followed, so a scan stays inside its folder."""
        with os.scandir(path) as listing:
            entries = [entry for entry in listing if not _is_hidden(entry.name)]
        for entry in entries:
            try:
                if entry.is_dir(follow_symlinks=False):
                    yield from walk(entry.path, f"{prefix}{entry.name}/")
                elif entry.is_file(follow_symlinks=False) and is_video(entry.name):
                    yield prefix + entry.name, Sighting.of(entry.stat())
            except FileNotFoundError:
                pass  # It went away since the listing.
            except OSError:
                unreadable.append(entry)

    if isinstance(folder, S3Path):
        return {
            name: Sighting(listed["Size"], int(listed["LastModified"].timestamp()) * 10**9)
            for name, listed in folder.objects()
            if is_video(name) and not any(map(_is_hidden, name.split("/")))
        }, True
    unreadable: list[os.DirEntry[str]] = []
    return dict(walk(str(folder), "")), not unreadable


def copy_unchanged(path: Place, content: Path, sighting: Sighting) -> bool:
    """False where the file is busy, or was written to since it was seen. The next scan tries again."""
    with suppress(OSError):
        if isinstance(path, S3Path):  # An object is only ever replaced whole.
            path.download(content)
        else:
            shutil.copyfile(path, content)
            if Sighting.of(path.stat()) != sighting:
                return False
        return content.stat().st_size == sighting.size
    return False


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "$")) or name == "lost+found"
