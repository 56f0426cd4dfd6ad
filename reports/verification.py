"""Whether a report is whole, sealed by a trusted key, and right about its own counts. Needs no Django."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from asn1crypto import cms, x509
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509 import Certificate
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign.validation import validate_pdf_signature
from pyhanko.sign.validation.status import SignatureCoverageLevel
from pyhanko_certvalidator import ValidationContext

from reports import snapshot
from surveillance.stats.comparison import Comparison

MAX_BYTES = 50_000_000
NOT_CHECKED = "Not checked: the counts against the video, and the printed pages against the embedded snapshot."


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Verification:
    checks: tuple[Check, ...]
    recomputed: Comparison | None = None

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


def verify_report(pdf: bytes, trusted: Sequence[Certificate]) -> Verification:
    # pyHanko, and the ASN.1 and zlib code under it, raise errors of every kind on a damaged file.
    try:
        reader = PdfFileReader(io.BytesIO(pdf))
        if len(seals := reader.embedded_signatures) != 1:
            detail = f"it has {len(seals)} seals, and a report has one" if seals else "it has no seal"
            return Verification((Check("whole", False, detail),))
        whole, trust = _check_seal(pdf, seals[0], trusted)
        # What a stranger sealed, or nobody did, is not unpacked.
        data = _embedded_snapshot(reader) if whole.passed and trust.passed else None
    except Exception:
        return Verification((Check("whole", False, "the file or its seal is damaged"),))
    if not (whole.passed and trust.passed):
        return Verification((whole, trust, Check("statistics", False, "not recomputed, because the seal fails")))
    statistics, recomputed = _check_statistics(data)
    return Verification((whole, trust, statistics), recomputed)


def _check_seal(pdf: bytes, seal: Any, trusted: Sequence[Certificate]) -> tuple[Check, Check]:
    roots = [x509.Certificate.load(certificate.public_bytes(Encoding.DER)) for certificate in trusted]
    context = ValidationContext(trust_roots=roots, allow_fetching=False)
    status = validate_pdf_signature(seal, context, context, skip_diff=True)
    sound = status.intact and status.valid
    if not sound:
        whole = Check("whole", False, "it was changed after it was sealed")
    elif status.coverage != SignatureCoverageLevel.ENTIRE_FILE:
        whole = Check("whole", False, "something was added to it after it was sealed")
    elif not _envelope_is_untouched(pdf, seal):
        whole = Check("whole", False, "the seal's own bytes were changed")
    else:
        whole = Check("whole", True, "the seal covers the whole file, and nothing has changed")
    signer = f"the certificate with SHA-256 {status.signing_cert.sha256.hex()}"
    if not sound:
        return whole, Check("trusted", False, "a broken seal vouches for nothing")
    return whole, Check("trusted", status.trusted, f"sealed by {signer}{'' if status.trusted else ': not trusted'}")


def _envelope_is_untouched(pdf: bytes, seal: Any) -> bool:
    """A seal cannot cover its own bytes. So write them again from its signed parts, and expect the same."""
    certificate, signer = seal.signer_cert, seal.signer_info
    digest = {"algorithm": "sha256"}
    signed_data = {
        "version": "v1",
        "digest_algorithms": [digest],
        "encap_content_info": {"content_type": "data"},
        "certificates": [certificate],
        "signer_infos": [
            {
                "version": "v1",
                "sid": {
                    "issuer_and_serial_number": {
                        "issuer": certificate.issuer,
                        "serial_number": certificate.serial_number,
                    }
                },
                "digest_algorithm": digest,
                "signed_attrs": signer["signed_attrs"],
                "signature_algorithm": {"algorithm": "sha256_rsa"},
                "signature": signer["signature"].native,
            }
        ],
    }
    envelope: bytes = cms.ContentInfo({"content_type": "signed_data", "content": signed_data}).dump()
    _, start, end, _ = seal.byte_range
    return pdf[start:end] == b"<%s>" % envelope.hex().upper().encode().ljust(end - start - 2, b"0")


def _embedded_snapshot(reader: Any) -> bytes | None:
    try:
        names = reader.root["/Names"]["/EmbeddedFiles"]["/Names"]
        data: bytes = names[names.index(snapshot.FILE_NAME) + 1].get_object()["/EF"]["/F"].data
    except (KeyError, ValueError):
        return None
    return data


def _check_statistics(data: bytes | None) -> tuple[Check, Comparison | None]:
    if data is None:
        return Check("statistics", False, "it carries no snapshot to recompute them from"), None
    try:
        result, differences = snapshot.recompute(data)
    except snapshot.SnapshotError as error:
        return Check("statistics", False, str(error)), None
    detail = "; ".join(differences) or "recomputed from the embedded counts, and they agree"
    return Check("statistics", not differences, detail), result
