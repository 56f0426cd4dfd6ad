"""Names that identify people are kept only as hashes under a key that is not in the database."""

import hmac
import secrets
import unicodedata
from functools import cache
from pathlib import Path

from django.conf import settings

from audit.keys import read_or_create


@cache
def _key(folder: Path) -> bytes:
    return read_or_create(folder / "pseudonyms.key", lambda: secrets.token_bytes(32))


def keyed_hash(*values: object) -> str:
    return hmac.digest(_key(settings.KEYS_DIR), ascii(values).encode(), "sha256").hex()


def folded(text: str) -> str:
    """The same for spellings that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def endoscopist_pseudonym(name: str | None) -> str:
    return f"E-{keyed_hash('endoscopist', folded(name))[:8].upper()}" if name and name.strip() else ""
