"""Embeds the snapshot in a PDF and seals the whole as PAdES. Needs no Django."""

import asyncio
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any

from asn1crypto import x509
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding
from pyhanko.pdf_utils import embed, generic
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign import fields, signers
from pyhanko.sign.timestamps.requests_client import RequestsHTTPTimeStamper
from pyhanko_certvalidator.registry import SimpleCertificateStore

from reports import envelope
from reports.keys import Seal, SealError
from reports.recomputing import FILE_NAME
from reports.seal_check import check_seal

__all__ = ["SealError", "seal_pdf"]

DIGEST = "sha256"
TIMESTAMP_TIMEOUT_S = 10


def seal_pdf(pdf: bytes, snapshot: bytes, seal: Seal, timestamp_url: str = "") -> bytes:
    """With the address of an RFC 3161 service, the seal has its timestamp or is not made."""
    # A verifier that pins the certificate would not notice this, so it has to be refused here.
    if not seal.certificate.not_valid_before_utc <= datetime.now(UTC) <= seal.certificate.not_valid_after_utc:
        raise SealError("The seal's certificate is not valid today. Check the server's clock, or replace the seal.")
    writer = IncrementalPdfFileWriter(io.BytesIO(pdf))
    attachment = embed.FileSpec(
        file_spec_string=FILE_NAME,
        file_name=FILE_NAME,
        embedded_data=embed.EmbeddedFileObject.from_file_data(writer, snapshot, mime_type="application/json"),
        description="The counts and settings behind this report's statistics",
    )
    embed.embed_file(writer, attachment)
    # pyHanko needs an event loop, and the caller's thread may be running one.
    with ThreadPoolExecutor(1) as thread:
        sealed = thread.submit(lambda: asyncio.run(_sign(writer, seal, timestamp_url))).result()
    reader = PdfFileReader(io.BytesIO(sealed))
    (made,) = reader.embedded_signatures
    _, start, end, _ = made.byte_range
    sealed = sealed[:start] + envelope.spelling(made.signed_data, end - start) + sealed[end:]
    if failed := [check.detail for check in check_seal(sealed, [seal.certificate]).checks if not check.passed]:
        raise SealError(f"The seal that was made does not verify: {failed[0]}.")
    return sealed


class _TimeStamper(RequestsHTTPTimeStamper):
    async def async_timestamp(self, message_digest: bytes, md_algorithm: str) -> Any:
        try:
            token = await super().async_timestamp(message_digest, md_algorithm)
            envelope.respelt(token["content"])
        except (OSError, ValueError, TypeError, LookupError) as error:
            raise SealError("The timestamp service cannot be reached, or gave no timestamp.") from error
        return token


class _Signer(signers.Signer):
    """pyHanko's own would load and validate the key again for each signature, which takes longer than all the rest."""

    def __init__(self, key: Any, chain: list[Any]) -> None:
        issuers = SimpleCertificateStore.from_certs(chain[1:])  # type: ignore[no-untyped-call]
        super().__init__(signing_cert=chain[0], cert_registry=issuers)
        self.key = key

    async def async_sign_raw(self, data: bytes, digest_algorithm: str, dry_run: bool = False) -> bytes:
        how = (padding.PKCS1v15(), SHA256()) if isinstance(self.key, rsa.RSAPrivateKey) else (ec.ECDSA(SHA256()),)
        return bytes(self.key.sign(data, *how))


async def _sign(writer: IncrementalPdfFileWriter, seal: Seal, timestamp_url: str) -> bytes:
    chain = [x509.Certificate.load(certificate.public_bytes(Encoding.DER)) for certificate in seal.chain]
    stamper = _TimeStamper(timestamp_url, timeout=TIMESTAMP_TIMEOUT_S) if timestamp_url else None  # type: ignore[no-untyped-call]
    if stamper or chain[1:]:
        trial = await stamper.async_dummy_response(DIGEST) if stamper else None
        writer.root[envelope.CERTIFICATES] = generic.TextStringObject(envelope.hash_of(chain, trial))
        writer.update_root()  # type: ignore[no-untyped-call]
    settings = signers.PdfSignatureMetadata(
        field_name="Seal",
        md_algorithm=DIGEST,
        subfilter=fields.SigSeedSubFilter.PADES,
        certify=True,
        docmdp_permissions=fields.MDPPerm.NO_CHANGES,
    )
    sealed: bytes = (await signers.async_sign_pdf(writer, settings, _Signer(seal.key, chain), stamper)).getvalue()
    return sealed
