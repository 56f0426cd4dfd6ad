"""Whether a PDF's seal is intact, covers all of it, and was made by a trusted key. Needs no Django."""

import io
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC
from typing import Any

from asn1crypto import x509
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509 import Certificate
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign.validation import validate_pdf_signature
from pyhanko.sign.validation.settings import KeyUsageConstraints
from pyhanko.sign.validation.status import SignatureCoverageLevel
from pyhanko_certvalidator import ValidationContext

from reports import envelope
from reports.recomputing import FILE_NAME

SIGNS_DOCUMENTS = KeyUsageConstraints(key_usage={"digital_signature", "non_repudiation"})

# pyHanko logs a traceback for each thing that a check puts in a line.
for _library in ("pyhanko", "pyhanko_certvalidator"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class SealCheck:
    checks: tuple[Check, ...]
    snapshot: bytes | None = None
    """None unless the seal holds: what a stranger sealed, or nobody did, is not unpacked."""

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


def check_seal(pdf: bytes, trusted: Sequence[Certificate]) -> SealCheck:
    # pyHanko needs an event loop, and the caller's thread may be running one.
    with ThreadPoolExecutor(1) as thread:
        checking = thread.submit(_check, pdf, trusted)
    # pyHanko, and the ASN.1 and zlib code under it, raise errors of every kind on a damaged file.
    if checking.exception():
        return SealCheck((Check("whole", False, "the file or its seal is damaged"),))
    return checking.result()


def _check(pdf: bytes, trusted: Sequence[Certificate]) -> SealCheck:
    reader = PdfFileReader(io.BytesIO(pdf))
    if len(seals := reader.embedded_signatures) != 1:
        detail = f"it has {len(seals)} seals, and a report has one" if seals else "it has no seal"
        return SealCheck((Check("whole", False, detail),))
    roots = [x509.Certificate.load(certificate.public_bytes(Encoding.DER)) for certificate in trusted]
    status = _validate(seals[0], roots)
    stamp = status.timestamp_validity
    if stamp and stamp.trusted and not status.trusted:
        # An issuer's certificate vouches for a key only while that key's own is valid, so go back to when it sealed.
        status = _validate(seals[0], roots, stamp.timestamp)
    sound = status.intact and status.valid
    if not sound:
        whole = Check("whole", False, "it was changed after it was sealed")
    elif status.coverage != SignatureCoverageLevel.ENTIRE_FILE:
        whole = Check("whole", False, "something was added to it after it was sealed")
    elif (stamp and not (stamp.intact and stamp.valid)) or not envelope.is_untouched(pdf, seals[0], reader.root):
        whole = Check("whole", False, "the seal's own bytes were changed")
    else:
        whole = Check("whole", True, "the seal covers the whole file, and nothing has changed")
    found = SealCheck(
        (whole, _trust(status) if sound else Check("trusted", False, "a broken seal vouches for nothing"))
    )
    return SealCheck(found.checks, _embedded_snapshot(reader)) if found.passed else found


def _validate(seal: Any, roots: list[Any], moment: Any = None) -> Any:
    context = ValidationContext(trust_roots=roots, allow_fetching=False, moment=moment)
    return validate_pdf_signature(seal, context, context, skip_diff=True, key_usage_settings=SIGNS_DOCUMENTS)


def _trust(status: Any) -> Check:
    certificate, stamp = status.signing_cert, status.timestamp_validity
    signer = f"sealed by the certificate with SHA-256 {certificate.sha256.hex()}"
    if not status.trusted:
        return Check("trusted", False, f"{signer}: not trusted")
    sealed_at = stamp.timestamp if stamp else status.signer_reported_dt
    if not certificate.not_valid_before <= sealed_at <= certificate.not_valid_after:
        return Check("trusted", False, f"{signer}, which was not valid at the time")
    when = f"{signer}, at {sealed_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    if not stamp:
        return Check("trusted", True, f"{when} by the issuer's own clock")
    doubt = "" if stamp.trusted else ", whose certificate is not among those trusted"
    return Check("trusted", True, f"{when} by the timestamp of “{stamp.signing_cert.subject.human_friendly}”{doubt}")


def _embedded_snapshot(reader: Any) -> bytes | None:
    try:
        names = reader.root["/Names"]["/EmbeddedFiles"]["/Names"]
        data: bytes = names[names.index(FILE_NAME) + 1].get_object()["/EF"]["/F"].data
    except (KeyError, ValueError):
        return None
    return data
