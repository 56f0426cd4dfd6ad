"""Secrets that are generated on first use and readable by their owner alone. Needs no Django."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress

from audit.buckets import Place, S3Path


def read_or_create(path: Place, generate: Callable[[], bytes]) -> bytes:
    if path.exists():
        return path.read_bytes()
    if isinstance(path, S3Path):
        with suppress(FileExistsError):  # Another machine was first.
            path.write_bytes(generate(), IfNoneMatch="*")
    else:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
            draft.write(generate())
            draft.flush()
            os.fsync(draft.fileno())
            # A link appears whole or not at all, and of two processes starting together only one wins.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_bytes()
