"""Signed statements, outside the database, of how far the trail had come.

`head.json` follows every commit, so that even the newest entry cannot be cut off unseen. Copies of it are kept
for good: one an hour, and any head that the database no longer agrees with.
"""

import fcntl
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings
from django.db import connection
from django.db.transaction import atomic
from django.utils import timezone

from audit.buckets import Place, S3Path
from audit.keys import read_or_create
from audit.models import Entry

HEAD = "head.json"
KEY = "audit.key"
ADVISORY_LOCK = 0x48454144


class ForgedCheckpoint(Exception):
    """The file is unreadable, or was not signed by this installation's key."""


@dataclass(frozen=True)
class Checkpoint:
    sequence: int
    hash: str
    at: str

    def message(self) -> bytes:
        return f"cadewatch checkpoint {self.sequence} {self.hash} {self.at}".encode()

    def holds(self) -> bool:
        return Entry.objects.filter(sequence=self.sequence, hash=self.hash).exists()


@cache
def _key(folder: Place) -> Ed25519PrivateKey:
    seed = read_or_create(folder / KEY, lambda: Ed25519PrivateKey.generate().private_bytes_raw())
    return Ed25519PrivateKey.from_private_bytes(seed)


def has_its_key() -> bool:
    """False where the trail was written under keys that are not here. A new installation makes its key now."""
    if Entry.objects.exists() and not (settings.KEYS_DIR / KEY).exists():
        return False
    _key(settings.KEYS_DIR)
    return True


def read(path: Place) -> Checkpoint:
    try:
        values = json.loads(path.read_bytes())
        checkpoint = Checkpoint(values["sequence"], values["hash"], values["at"])
        _key(settings.KEYS_DIR).public_key().verify(bytes.fromhex(values["signature"]), checkpoint.message())
    except (InvalidSignature, ValueError, KeyError, TypeError) as error:
        raise ForgedCheckpoint(path.name) from error
    return checkpoint


@contextmanager
def locked_folder() -> Iterator[Place]:
    folder: Place = settings.CHECKPOINTS_DIR
    if isinstance(folder, S3Path):
        # Machines that share a bucket share the database too. On SQLite, a transaction is a lock already.
        with atomic(), connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [ADVISORY_LOCK])
            yield folder
        return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def _write_whole(path: Place, content: bytes) -> None:
    if isinstance(path, S3Path):
        path.write_bytes(content)
        return
    draft = path.with_name("head.draft")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _keep(folder: Place) -> None:
    content = (folder / HEAD).read_bytes()
    kept = folder / f"kept-{hashlib.sha256(content).hexdigest()[:16]}.json"
    if not kept.exists():
        _write_whole(kept, content)


def _sound_sequence(head: Place) -> int | None:
    try:
        checkpoint = read(head)
    except ForgedCheckpoint:
        return None
    return checkpoint.sequence if checkpoint.holds() else None


def advance_head() -> None:
    with locked_folder() as folder:
        head = folder / HEAD
        signed = _sound_sequence(head) if head.exists() else 0
        newest = Entry.objects.values_list("sequence", "hash").first()
        if newest is None or newest[0] == signed:
            return
        if signed is None:
            _keep(folder)
        checkpoint = Checkpoint(*newest, at=timezone.now().isoformat())
        signature = _key(settings.KEYS_DIR).sign(checkpoint.message())
        _write_whole(head, json.dumps({**asdict(checkpoint), "signature": signature.hex()}).encode())


def keep_head() -> None:
    """Keep the present head for good, unless it is kept already."""
    with locked_folder() as folder:
        if (folder / HEAD).exists():
            _keep(folder)
