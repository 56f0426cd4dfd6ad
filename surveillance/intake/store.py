"""Our copies of recordings, named by their content."""

import hashlib
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from surveillance.intake.models import Recording, StoragePolicy

GB = 10**9
SAMPLE_BYTES = 1 << 16
NOTE_PREFIX = "stored-"
ABANDONED_AFTER_S = 24 * 3600


class _Movable(File[bytes]):
    """Storage on the same disk moves such a file into place: at once, and whole or not at all."""

    def temporary_file_path(self) -> str:
        return str(self.name)


def name_of(sha256: str) -> str:
    return f"recordings/{sha256[:2]}/{sha256}"


def note_of(sha256: str) -> Path:
    """A file goes in before its record commits. If a crash comes between, this note leads the sweep to it."""
    return Path(str(settings.FILE_UPLOAD_TEMP_DIR), NOTE_PREFIX + sha256)


def free_bytes() -> int:
    return min(shutil.disk_usage(folder).free for folder in (settings.FILE_UPLOAD_TEMP_DIR, settings.MEDIA_ROOT))


def room_bytes() -> int:
    """How much more may be taken in before intake pauses."""
    return free_bytes() - StoragePolicy.current().reserve_gb * GB


@contextmanager
def scratch_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="recording-", dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        yield Path(folder) / "content"


def sha256_of(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while chunk := file.read(1 << 20):
        digest.update(chunk)
    return digest.hexdigest()


def middle_sha256(path: Path, size: int) -> str:
    """Of the middle of the first `size` bytes: a writer that carries on rewrites the head, and perhaps the tail."""
    with path.open("rb") as file:
        file.seek(size // 2)
        return hashlib.sha256(file.read(min(SAMPLE_BYTES, size // 4))).hexdigest()


def keep(path: Path, sha256: str) -> None:
    """`path` is a scratch copy of ours, and may be gone afterwards."""
    name = name_of(sha256)
    note_of(sha256).touch()
    if default_storage.exists(name):
        if default_storage.size(name) == path.stat().st_size:
            return
        default_storage.delete(name)  # A crash left it half-written.
    with path.open("rb") as file:
        saved_as = default_storage.save(name, _Movable(file, str(path)))
    if saved_as != name:  # Another process stored the same content meanwhile.
        default_storage.delete(saved_as)


@contextmanager
def local_paths(recordings: Sequence[Recording]) -> Iterator[list[Path]]:
    """The decoder needs files, which storage elsewhere has to download."""
    with ExitStack() as stack:
        paths = []
        for name in (name_of(recording.sha256) for recording in recordings):
            if isinstance(default_storage, FileSystemStorage):
                paths.append(Path(default_storage.path(name)))
                continue
            paths.append(stack.enter_context(scratch_file()))
            with default_storage.open(name) as stored, paths[-1].open("wb") as copy:
                shutil.copyfileobj(stored, copy)
        yield paths


def remove_erased_files() -> None:
    """An erasure commits first and the file goes afterwards, so the sweep finishes what a crash interrupts."""
    for recording in Recording.objects.filter(stored=True, erased_at__isnull=False):
        default_storage.delete(name_of(recording.sha256))
        Recording.objects.filter(pk=recording.pk).update(stored=False)


def remove_abandoned_files() -> None:
    """What a killed process left behind: scratch copies, and stored files whose record never committed."""
    scratch = Path(str(settings.FILE_UPLOAD_TEMP_DIR))
    for path in (*scratch.glob("recording-*"), *scratch.glob("*.upload*"), *scratch.glob(f"{NOTE_PREFIX}*")):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime > time.time() - ABANDONED_AFTER_S:
                continue
            sha256 = path.name.removeprefix(NOTE_PREFIX)
            if sha256 != path.name and not Recording.objects.filter(sha256=sha256).exists():
                default_storage.delete(name_of(sha256))
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def check_stored_files() -> Iterator[str]:
    kept = Recording.objects.filter(erased_at=None, stub=False)
    for pk, sha256 in list(kept.values_list("pk", "sha256")):
        try:
            with default_storage.open(name_of(sha256)) as file:
                problem = "" if sha256_of(file) == sha256 else "no longer matches the hash in its entry"
        except OSError:
            problem = "is missing or unreadable, and no entry erased it"
        if problem and kept.filter(pk=pk).exists():
            yield f"The stored file of recording {pk} ({sha256[:12]}) {problem}."
