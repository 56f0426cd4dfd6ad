"""Our copies of recordings, named by their content."""

import hashlib
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import cast

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from audit import verification
from audit.buckets import Place, S3Path
from audit.hashing import sha256_of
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


def files_folder() -> Place:
    """Where Django's storage keeps its files."""
    return settings.FILES_BUCKET or Path(settings.MEDIA_ROOT)


def _place_of(recording: Recording) -> Place:
    return files_folder() / name_of(recording.sha256)


def seekable_paths(recordings: Sequence[Recording]) -> list[Path]:
    """For decoding a few seconds: of a video in a bucket, only what is read is fetched."""
    return cast("list[Path]", list(map(_place_of, recordings)))


@contextmanager
def local_paths(recordings: Sequence[Recording]) -> Iterator[list[Path]]:
    """For decoding it all. A video in a bucket is downloaded first, so that an outage is never taken for damage."""
    with ExitStack() as stack:
        paths = []
        for place in map(_place_of, recordings):
            if isinstance(place, S3Path):
                paths.append(stack.enter_context(scratch_file()))
                place.download(paths[-1])
            else:
                paths.append(place)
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
    batches = (kept.filter(pk__in=ids).values_list("pk", "sha256") for ids in verification.in_batches(kept, "pk"))
    for pk, sha256 in chain.from_iterable(batches):
        try:
            with default_storage.open(name_of(sha256)) as file:
                problem = "" if sha256_of(file) == sha256 else "no longer matches the hash in its entry"
        except OSError:
            problem = "is missing or unreadable, and no entry erased it"
        if problem and kept.filter(pk=pk).exists():
            yield f"The stored file of recording {pk} ({sha256[:12]}) {problem}."
