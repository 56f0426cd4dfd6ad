import hashlib
from typing import Any


def sha256_of(file: Any) -> str:
    """Of a whole binary file, read in pieces. It is left at its start."""
    file.seek(0)
    digest = hashlib.sha256()
    while piece := file.read(1 << 20):
        digest.update(piece)
    file.seek(0)
    return digest.hexdigest()
