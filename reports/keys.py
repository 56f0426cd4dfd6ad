"""The installation's seal: a key, and the self-signed certificate that others pin. Needs no Django."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.x509.oid import NameOID

from audit.keys import read_or_create

KEY_FILE = "seal.pem"
LIFETIME = timedelta(days=30 * 365)


@dataclass(frozen=True)
class Seal:
    key: PrivateKeyTypes
    certificate: x509.Certificate

    @property
    def certificate_pem(self) -> bytes:
        return self.certificate.public_bytes(serialization.Encoding.PEM)

    @property
    def fingerprint(self) -> str:
        return self.certificate.fingerprint(hashes.SHA256()).hex()


def load_seal(keys_folder: Path) -> Seal:
    """Made on first use. Key and certificate share one file, so that neither can exist without the other."""
    pem = read_or_create(keys_folder / KEY_FILE, generate_seal)
    return Seal(serialization.load_pem_private_key(pem, None), x509.load_pem_x509_certificate(pem))


def generate_seal(now: datetime | None = None) -> bytes:
    now = now or datetime.now(UTC)
    key = rsa.generate_private_key(65537, 3072)
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"cadewatch seal {secrets.token_hex(4)}")])
    signs_documents = x509.KeyUsage(
        digital_signature=True,
        content_commitment=True,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + LIFETIME)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(signs_documents, critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + certificate.public_bytes(pem)
