"""The installation's seal, and changing it."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone

from audit import trail
from reports import keys
from reports.content import Content, Imprint, Section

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


def change_seal(reason: str, pkcs12: bytes | None = None, passphrase: str = "") -> None:
    """Seal from now on with the site's own key or, without one, with a newly generated key."""
    from reports.pdf.document import render
    from reports.sealing import seal_pdf

    if pkcs12 and len(pkcs12) > MAX_PKCS12_BYTES:
        raise ValidationError({"file": f"A PKCS#12 file is at most {MAX_PKCS12_BYTES // 1000} kB."})
    try:
        seal = keys.Seal(keys.generate_seal()) if pkcs12 is None else keys.from_pkcs12(pkcs12, passphrase)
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
