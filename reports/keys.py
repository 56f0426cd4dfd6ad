"""The installation's seals: a key each, and the certificate that others pin. Needs no Django.

Each seal is a file that never changes: seal.pem, then seal-2.pem and so on. The last one is in use.
"""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import count, takewhile

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import pkcs12
from cryptography.x509.oid import NameOID

from audit.buckets import Place
from audit.keys import read_or_create

KEY_FILE = "seal.pem"
LIFETIME = timedelta(days=30 * 365)
PEM = serialization.Encoding.PEM


class SealError(Exception):
    """The seal cannot be used."""


@dataclass(frozen=True)
class Seal:
    pem: bytes
    """The key, its certificate, then those of its issuers. They share a file, so that none exists without the rest."""

    def __repr__(self) -> str:
        return f"Seal({self.fingerprint})"

    @cached_property
    def key(self) -> PrivateKeyTypes:
        # It was validated when it was generated or imported.
        return serialization.load_pem_private_key(self.pem, None, unsafe_skip_rsa_key_validation=True)

    @cached_property
    def chain(self) -> list[x509.Certificate]:
        return x509.load_pem_x509_certificates(self.pem)

    @property
    def certificate(self) -> x509.Certificate:
        return self.chain[0]

    @property
    def certificate_pem(self) -> bytes:
        return self.certificate.public_bytes(PEM)

    @property
    def fingerprint(self) -> str:
        return self.certificate.fingerprint(hashes.SHA256()).hex()


def load_seals(keys_folder: Place) -> list[Seal]:
    """Oldest first. The first is made on first use."""
    later = takewhile(lambda file: file.exists(), (_file(keys_folder, number) for number in count(2)))
    return [Seal(read_or_create(keys_folder / KEY_FILE, generate_seal)), *(Seal(file.read_bytes()) for file in later)]


def load_seal(keys_folder: Place) -> Seal:
    return load_seals(keys_folder)[-1]


def add_seal(keys_folder: Place, seal: Seal) -> None:
    """Make this the seal in use."""
    if read_or_create(_file(keys_folder, len(load_seals(keys_folder)) + 1), lambda: seal.pem) != seal.pem:
        raise SealError("Somebody else changed the seal at the same moment.")


def from_pkcs12(content: bytes, passphrase: str) -> Seal:
    try:
        key, certificate, issuers = pkcs12.load_key_and_certificates(content, passphrase.encode() or None)
    except (ValueError, UnsupportedAlgorithm) as error:
        raise SealError("This is no PKCS#12 file (.p12 or .pfx), or its passphrase is wrong.") from error
    if key is None or certificate is None:
        raise SealError("The file must hold a private key and its certificate.")
    strong_rsa = isinstance(key, rsa.RSAPrivateKey) and key.key_size >= 2048
    if not (strong_rsa or (isinstance(key, ec.EllipticCurvePrivateKey) and key.key_size >= 256)):
        raise SealError("The key must be RSA of at least 2,048 bits, or elliptic-curve of at least 256.")
    usages = [one.value for one in certificate.extensions if isinstance(one.value, x509.KeyUsage)]
    if not all(usage.digital_signature or usage.content_commitment for usage in usages):
        raise SealError("The certificate's key usage does not allow signatures.")
    return Seal(_as_pem(key, certificate, *issuers))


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
    return _as_pem(key, certificate)


def _as_pem(key: PrivateKeyTypes, *certificates: x509.Certificate) -> bytes:
    private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + b"".join(certificate.public_bytes(PEM) for certificate in certificates)


def _file(keys_folder: Place, number: int) -> Place:
    return keys_folder / f"seal-{number}.pem"
