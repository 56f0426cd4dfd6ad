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
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings
from django.utils import timezone

from audit.keys import read_or_create
from audit.models import Entry

HEAD = "head.json"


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


def _key() -> Ed25519PrivateKey:
    seed = read_or_create(settings.KEYS_DIR / "audit.key", lambda: Ed25519PrivateKey.generate().private_bytes_raw())
    return Ed25519PrivateKey.from_private_bytes(seed)


def read(path: Path) -> Checkpoint:
    try:
        values = json.loads(path.read_bytes())
        checkpoint = Checkpoint(values["sequence"], values["hash"], values["at"])
        _key().public_key().verify(bytes.fromhex(values["signature"]), checkpoint.message())
    except (InvalidSignature, ValueError, KeyError, TypeError) as error:
        raise ForgedCheckpoint(path.name) from error
    return checkpoint


@contextmanager
def locked_folder() -> Iterator[Path]:
    folder: Path = settings.CHECKPOINTS_DIR
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def _keep(head: Path) -> None:
    content = head.read_bytes()
    kept = head.with_name(f"kept-{hashlib.sha256(content).hexdigest()[:16]}.json")
    if not kept.exists():
        kept.write_bytes(content)


def _sound_sequence(head: Path) -> int | None:
    try:
        checkpoint = read(head)
    except ForgedCheckpoint:
        return None
    return checkpoint.sequence if checkpoint.holds() else None


def advance_head() -> None:
    with locked_folder() as folder:
        head, draft = folder / HEAD, folder / "head.draft"
        signed = _sound_sequence(head) if head.exists() else 0
        newest = Entry.objects.values_list("sequence", "hash").first()
        if newest is None or newest[0] == signed:
            return
        if signed is None:
            _keep(head)
        checkpoint = Checkpoint(*newest, at=timezone.now().isoformat())
        with draft.open("w") as file:
            json.dump({**asdict(checkpoint), "signature": _key().sign(checkpoint.message()).hex()}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(head)


def keep_head() -> None:
    """Keep the present head for good, unless it is kept already."""
    with locked_folder() as folder:
        if (folder / HEAD).exists():
            _keep(folder / HEAD)
