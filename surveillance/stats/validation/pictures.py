"""The perceptual hashes of the pictures that a table names."""

import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from inference.errors import InputError
from surveillance.tables.errors import CellError

MOST_PICTURE_BYTES = 50_000_000

Hasher = Callable[[str], int]
"""From a picture's name in the table to its hash. It raises `CellError`."""


def hash_file(path: Path) -> int:
    from inference.teaching.likeness import hash_of_still

    return hash_of_still(path)


def in_folder(folder: Path) -> Hasher:
    return lambda name: _hashed(folder / name.replace("\\", "/"), hash_file)


def in_archive(archive: zipfile.ZipFile, hasher: Callable[[Path], int]) -> Hasher:
    """A name need only match the end of a path, since people zip a folder as often as what is in it."""
    members: dict[str, list[zipfile.ZipInfo]] = {}
    for member in archive.infolist():
        members.setdefault(PurePosixPath(member.filename).name.casefold(), []).append(member)

    def hash_of(name: str) -> int:
        path = PurePosixPath(name.replace("\\", "/").casefold())
        named = members.get(path.name, [])
        found = [one for one in named if f"/{one.filename.casefold()}".endswith(f"/{path}")]
        if len(found) != 1:
            raise CellError("fits several files in the ZIP: add its folder" if found else "is not in the ZIP")
        if found[0].file_size > MOST_PICTURE_BYTES:
            raise CellError(f"is larger than the limit of {MOST_PICTURE_BYTES // 1_000_000} MB")
        with tempfile.NamedTemporaryFile() as copy:
            try:
                copy.write(archive.open(found[0]).read(MOST_PICTURE_BYTES))
            except Exception as error:  # zipfile lets out the errors of each decompressor.
                raise CellError("is damaged in the ZIP, or has a password") from error
            copy.flush()
            return _hashed(Path(copy.name), hasher)

    return hash_of


def _hashed(path: Path, hasher: Callable[[Path], int]) -> int:
    try:
        return hasher(path)
    except InputError as error:
        raise CellError(f"cannot be read as a picture: {error.cause}") from error
