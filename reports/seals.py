"""The installation's seal, and changing it."""

from dataclasses import dataclass
from datetime import datetime
from typing import IO, TYPE_CHECKING

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone

from audit import trail
from reports import keys
from reports.content import Content, Imprint, Section

if TYPE_CHECKING:
    from reports.verification import Verification

MAX_PKCS12_BYTES = 100_000


@dataclass(frozen=True)
class SealFacts:
    subject: str
    issuer: str
    fingerprint: str
    valid_from: datetime
    valid_until: datetime
    in_use: bool
    certificate: str

    @property
    def days_left(self) -> int:
        return (self.valid_until - timezone.now()).days


def current_seal() -> keys.Seal:
    return keys.load_seal(settings.KEYS_DIR)


def every_seal() -> list[SealFacts]:
    """The one in use first."""
    return [
        SealFacts(
            seal.certificate.subject.rfc4514_string(),
            seal.certificate.issuer.rfc4514_string(),
            seal.fingerprint,
            seal.certificate.not_valid_before_utc,
            seal.certificate.not_valid_after_utc,
            not position,
            seal.certificate_pem.decode(),
        )
        for position, seal in enumerate(reversed(keys.load_seals(settings.KEYS_DIR)))
    ]


def trust_bundle() -> bytes:
    """The certificate of every seal that this installation has used."""
    return "".join(seal.certificate for seal in every_seal()).encode()


def check_file(file: IO[bytes]) -> "Verification":
    """Verify a report or an export, trusting this installation's seals and no other."""
    from reports.checking import UnreadableError, verify_file

    try:
        return verify_file(file, [seal.certificate for seal in keys.load_seals(settings.KEYS_DIR)])
    except UnreadableError as error:
        raise ValidationError({"file": f"This file is {error}."}) from error


def change_seal(reason: str, file: IO[bytes] | None = None, passphrase: str = "", generate: bool = False) -> None:
    """Seal from now on with the key in a PKCS#12 file, or with a newly generated one."""
    from reports.pdf.document import render
    from reports.sealing import seal_pdf

    if generate == (file is not None):
        raise ValidationError({"file": "Give a PKCS#12 file, or ask for a generated key."})
    pkcs12 = file.read(MAX_PKCS12_BYTES + 1) if file else b""
    if len(pkcs12) > MAX_PKCS12_BYTES:
        raise ValidationError({"file": f"A PKCS#12 file is at most {MAX_PKCS12_BYTES // 1000} kB."})
    try:
        seal = keys.Seal(keys.generate_seal()) if generate else keys.from_pkcs12(pkcs12, passphrase)
        # A trial, so that a key that cannot seal is refused now and not when a report is due.
        blank = render(Content("Trial", "", "", [Section("Trial", [])]), Imprint("", timezone.now(), "", ""))
        seal_pdf(blank, b"{}", seal)
        with trail.transaction():
            before, after = ({"certificate": one.fingerprint} for one in (current_seal(), seal))
            if before != after:
                trail.record("changed the seal", before=before, after=after, reason=reason)
                keys.add_seal(settings.KEYS_DIR, seal)
    except keys.SealError as error:
        raise ValidationError({"file": str(error)}) from error
