"""Sorts files and folders into procedures."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from inference.errors import InputError
from inference.video.container import STILL_SUFFIXES, VIDEO_SUFFIXES, probe
from inference.video.naming import read_name, recording_order
from inference.video.parts import Piece, assemble


@dataclass(frozen=True)
class Procedure:
    group: str
    name: str
    files: tuple[Path, ...]
    doubt: str = ""
    """Why its files cannot be taken for one whole recording, if they cannot."""


def find_procedures(paths: Sequence[Path]) -> list[Procedure]:
    """Each folder is a group, and each file given by name belongs to the folder that holds it.

    A folder given alone, with recordings in two folders directly below it, stands for those two groups.
    """
    for path in paths:
        if not path.exists():
            raise InputError(path, "does not exist")
    if len(paths) == 1 and paths[0].is_dir():
        below = {paths[0] / file.relative_to(paths[0]).parts[0] for file in _recordings_in(paths[0])}
        if len(below) == 2 and all(path.is_dir() and not read_name(path.name).stamp for path in below):
            paths = sorted(below)
    folders: dict[Path, dict[Path, None]] = defaultdict(dict)
    for path in (path.absolute() for path in paths):
        folders[path if path.is_dir() else path.parent].update(
            dict.fromkeys(_recordings_in(path) if path.is_dir() else [path])
        )
    names = Counter(folder.resolve().name for folder in folders)
    procedures: list[Procedure] = []
    for folder, files in folders.items():
        name = folder.resolve().name
        procedures += _procedures(name if names[name] == 1 else str(folder), folder, list(files))
    return procedures


def _recordings_in(folder: Path) -> list[Path]:
    """Recorders save snapshots beside their videos, so stills count only where there is no video."""
    files = [file for file in folder.rglob("*") if file.is_file() and not file.name.startswith(".")]
    videos = [
        file for file in files if file.suffix.lower() in VIDEO_SUFFIXES and not read_name(file.name).second_channel
    ]
    found = videos or [file for file in files if file.suffix.lower() in STILL_SUFFIXES]
    if not found:
        raise InputError(folder, "holds no video or picture")
    return sorted(found, key=lambda file: recording_order(file.as_posix()))


def _procedures(group: str, folder: Path, files: list[Path]) -> Iterator[Procedure]:
    series = defaultdict(list)
    for file in files:
        series[read_name(file.as_posix()).series].append(file)
    for members in series.values():
        doubt = ""
        if len(members) > 1:
            assembly = assemble(map(_piece, range(len(members)), members))
            members = [members[piece.key] for piece in assembly.parts]
            if assembly.missing or assembly.unsure:
                doubt = "has parts that are missing, or whose times do not show that they join; name them with --parts"
        yield Procedure(group, members[0].relative_to(folder).as_posix(), tuple(members), doubt)


def _piece(key: int, file: Path) -> Piece:
    found = probe(file)
    return Piece(key, read_name(file.name).part, file.stat().st_size, found.duration_s, found.created_at)
