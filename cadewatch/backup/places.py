"""The folders that an installation keeps beside its database, on a disk or in a bucket."""

import os
from collections.abc import Container

from django.conf import settings

from audit.buckets import Place, S3Path
from cadewatch.demo.home import MARKER
from surveillance.intake.store import files_folder


def names_in(folder: Place) -> set[str]:
    if isinstance(folder, S3Path):
        return {name for name, _ in folder.objects()}

    def stop(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    walk = os.walk(folder, onerror=stop, followlinks=True)
    return {f"{path}/{name}".removeprefix(f"{folder}/") for path, _, names in walk for name in names}


def small_files(*, but: Container[str] = ()) -> dict[str, bytes]:
    """Keys, checkpoints and a demo's marker, by their names in a backup."""
    names = [f"keys/{name}" for name in names_in(settings.KEYS_DIR)]
    names += [f"checkpoints/{name}" for name in names_in(settings.CHECKPOINTS_DIR) if name.endswith(".json")]
    names += [f"home/{MARKER}"] if settings.SYNTHETIC else []
    return {name: place_of(name).read_bytes() for name in sorted(names) if name not in but}


def place_of(name: str) -> Place:
    folders = {"keys": settings.KEYS_DIR, "checkpoints": settings.CHECKPOINTS_DIR, "home": settings.HOME}
    kind, _, rest = name.partition("/")
    place: Place = (folders | {"files": files_folder()})[kind] / rest
    return place
