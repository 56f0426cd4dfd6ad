"""One export of a period for an inspector, and its verification."""

MANIFEST, CERTIFICATES = "manifest.pdf", "certificates.pem"
