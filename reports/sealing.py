"""Embeds the snapshot in a PDF and seals the whole as PAdES. Needs no Django."""

import io
from datetime import UTC, datetime

from asn1crypto import keys, x509
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from pyhanko.pdf_utils import embed
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import fields, signers
from pyhanko_certvalidator.registry import SimpleCertificateStore

from reports.keys import Seal
from reports.snapshot import FILE_NAME


class SealError(Exception):
    """The seal cannot be used."""


def seal_pdf(pdf: bytes, snapshot: bytes, seal: Seal) -> bytes:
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
    signer = signers.SimpleSigner(
        signing_cert=x509.Certificate.load(seal.certificate.public_bytes(Encoding.DER)),
        signing_key=keys.PrivateKeyInfo.load(seal.key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())),
        cert_registry=SimpleCertificateStore(),  # type: ignore[no-untyped-call]
    )
    settings = signers.PdfSignatureMetadata(
        field_name="Seal",
        md_algorithm="sha256",
        subfilter=fields.SigSeedSubFilter.PADES,
        certify=True,
        docmdp_permissions=fields.MDPPerm.NO_CHANGES,
    )
    sealed: bytes = signers.sign_pdf(writer, settings, signer).getvalue()
    return sealed
