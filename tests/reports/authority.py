"""A certificate authority, and an RFC 3161 service that OpenSSL answers for, on loopback."""

import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    pkcs12,
)
from cryptography.x509.oid import ExtendedKeyUsageOID

PASSPHRASE = "żółw 42"
USAGES = "digital_signature content_commitment key_encipherment data_encipherment key_agreement key_cert_sign crl_sign"
CONFIG = """[tsa]
default_tsa = it
[it]
serial = serial
signer_cert = tsa.crt
signer_key = tsa.key
certs = ca.crt
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
"""


class Authority:
    def __init__(self):
        self.key, self.name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=Invented CA")
        self.certificate = self.certify("Invented CA", self.key, "key_cert_sign", days=(-400, 4000))

    def certify(self, name, key, usage="digital_signature", days=(-1, 365), extended=None):
        usages = {one: one == usage for one in [*USAGES.split(), "encipher_only", "decipher_only"]}
        start, end = (datetime.now(UTC) + timedelta(days=day) for day in days)
        subject, serial = x509.Name.from_rfc4514_string(f"CN={name}"), x509.random_serial_number()
        builder = x509.CertificateBuilder(self.name, subject, key.public_key(), serial)
        builder = builder.not_valid_before(start).not_valid_after(end).add_extension(x509.KeyUsage(**usages), True)
        builder = builder.add_extension(x509.BasicConstraints(usage == "key_cert_sign", None), True)
        if extended:
            builder = builder.add_extension(x509.ExtendedKeyUsage([extended]), True)
        return builder.sign(self.key, hashes.SHA256())

    def pkcs12(self, key=None, **options):
        key = key or ec.generate_private_key(ec.SECP256R1())
        certificate, lock = (
            self.certify("Invented Hospital", key, **options),
            BestAvailableEncryption(PASSPHRASE.encode()),
        )
        return pkcs12.serialize_key_and_certificates(b"seal", key, certificate, [self.certificate], lock)

    @contextmanager
    def timestamping(self, folder):
        """Gives the server, with its `url`. While its `down` is set, it answers 503."""
        key = ec.generate_private_key(ec.SECP256R1())
        certificate = self.certify("Invented TSA", key, days=(-1, 4000), extended=ExtendedKeyUsageOID.TIME_STAMPING)
        (folder / "tsa.key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        (folder / "tsa.crt").write_bytes(certificate.public_bytes(Encoding.PEM))
        (folder / "ca.crt").write_bytes(self.certificate.public_bytes(Encoding.PEM))
        (folder / "tsa.cnf").write_text(CONFIG)
        (folder / "serial").write_text("01")

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                (folder / "query").write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
                if server.down:
                    return self.send_error(503)
                command = ["openssl", "ts", "-reply", "-config", "tsa.cnf", "-queryfile", "query"]
                reply = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
                self.send_response(200)
                self.send_header("Content-Type", "application/timestamp-reply")
                self.end_headers()
                return self.wfile.write(reply)

            def log_message(self, *arguments):
                pass

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            server.url, server.down = f"http://127.0.0.1:{server.server_port}/", False
            Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            yield server
            server.shutdown()
