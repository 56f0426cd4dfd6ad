"""The hashes of trail entries and of files. Needs no Django, so that an export can be checked anywhere."""

import hashlib
import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

NO_HASH = "0" * 64
# Stored hashes depend on this order for ever. The time comes first.
HASHED_FIELDS = (
    "at",
    "sequence",
    "previous_hash",
    "actor_id",
    "actor",
    "channel",
    "action",
    "subject_type",
    "subject_id",
    "subject",
    "site_id",
    "is_change",
    "before",
    "after",
    "reason",
)


def entry_hash(values: Sequence[Any]) -> str:
    """SHA-256 of the JSON list of an entry's HASHED_FIELDS."""
    at, *rest = values
    when = at.astimezone(UTC).isoformat(timespec="microseconds") if isinstance(at, datetime) else at
    return hashlib.sha256(json.dumps([when, *rest], default=repr).encode()).hexdigest()


def sha256_of(file: Any) -> str:
    """Of a whole binary file, read in pieces. It is left at its start."""
    file.seek(0)
    digest = hashlib.sha256()
    while piece := file.read(1 << 20):
        digest.update(piece)
    file.seek(0)
    return digest.hexdigest()
