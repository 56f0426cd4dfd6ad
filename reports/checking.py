"""Verifies a file as what it is: a report or an export. Needs no Django."""

from collections.abc import Sequence
from typing import IO

from cryptography.x509 import Certificate

from reports.inspection.verification import verify_export
from reports.verification import MAX_BYTES, Verification, verify_report


class UnreadableError(Exception):
    """The file is neither."""


def verify_file(file: IO[bytes], trusted: Sequence[Certificate]) -> Verification:
    start = file.read(4)
    if start == b"PK\x03\x04":
        return verify_export(file, trusted)
    if start != b"%PDF":
        raise UnreadableError("not a PDF, and not an export's ZIP file")
    if len(pdf := start + file.read(MAX_BYTES)) > MAX_BYTES:
        raise UnreadableError(f"larger than the limit of {MAX_BYTES // 1_000_000} MB")
    return verify_report(pdf, trusted)
