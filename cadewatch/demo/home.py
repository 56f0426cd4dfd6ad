"""Which folders the demo may use, and how a demo's home is told from a real one. Needs no Django."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MARKER = "SYNTHETIC.txt"
UNFINISHED = "This is the home of a cadewatch demo. Everything in it is invented. Delete the folder to start afresh.\n"
FINISHED = UNFINISHED + "It has been filled.\n"


class DemoError(Exception):
    pass


def is_demo(home: Path) -> bool:
    marker = home / MARKER
    return marker.is_file() and marker.read_bytes().decode(errors="replace") in (UNFINISHED, FINISHED)


def is_filled(home: Path) -> bool:
    return (home / MARKER).read_text() == FINISHED


def mark_filled(home: Path) -> None:
    (home / MARKER).write_text(FINISHED)


@contextmanager
def claim(home: Path) -> Iterator[None]:
    """Take a new or empty folder, or an earlier demo's. Only what an interrupted demo left is ever cleared."""
    if outer := next((folder for folder in home.parents if (folder / "keys" / "secret.key").exists()), None):
        raise DemoError(f"{home}: lies inside the home {outer}. Give the demo a folder of its own with --home.")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(home.iterdir()):
        (home / MARKER).write_text(UNFINISHED)
    if not is_demo(home):
        raise DemoError(f"{home}: is not empty, and is not a demo's home. Give the demo a new folder with --home.")
    with (home / MARKER).open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise DemoError(f"{home}: another demo is running there.") from None
        if not is_filled(home):
            _clear(home)
        yield


def _clear(home: Path) -> None:
    if (home / "serve.lock").exists():
        raise DemoError(f"{home}: holds an unfinished demo that has been in use. Delete it, or use --home.")
    for path in home.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name != MARKER:
            path.unlink()
