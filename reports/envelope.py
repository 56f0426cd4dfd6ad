"""The CMS envelope round a seal, which the seal itself cannot cover. Needs no Django.

So that a changed byte shows there too, the envelope has one permitted spelling, which follows from its signed parts.
Its list of certificates does not follow from them, so the PDF states that list's hash, under the seal.
"""

import hashlib
from collections.abc import Iterable
from typing import Any

from asn1crypto import cms
from pyhanko.sign.general import extract_certificate_info

CERTIFICATES = "/CadewatchCertificates"
"""The key, in the PDF's catalogue, of that hash. It is absent when there is only the seal's own certificate."""
TIMESTAMP = "signature_time_stamp_token"


def hash_of(certificates: Iterable[Any], timestamp: Any | None) -> str:
    theirs = certificates_in(timestamp["content"]) if timestamp is not None else []
    lists = [sorted({certificate.sha256.hex() for certificate in each}) for each in (certificates, theirs)]
    return hashlib.sha256(";".join(map(",".join, lists)).encode()).hexdigest()


def certificates_in(signed_data: Any) -> list[Any]:
    return [choice.chosen for choice in signed_data["certificates"] if choice.name == "certificate"]


def timestamp_in(signed_data: Any) -> Any | None:
    attributes = signed_data["signer_infos"][0]["unsigned_attrs"] or ()
    return next((one["values"][0] for one in attributes if one["type"].native == TIMESTAMP), None)


def respelt(signed_data: Any) -> Any:
    """A seal's or a timestamp's envelope, written again from its signed parts and its certificates."""
    (signer,) = signed_data["signer_infos"]
    certificate = extract_certificate_info(signed_data).signer_cert
    digest, algorithm = signer["digest_algorithm"]["algorithm"].native, signer["signature_algorithm"]
    if name := {"rsassa_pkcs1v15": "rsa", "ecdsa": "ecdsa"}.get(algorithm.signature_algo):
        algorithm = {"algorithm": f"{digest}_{name}"}
    signer_info = {
        "version": "v1",
        "sid": {"issuer_and_serial_number": {"issuer": certificate.issuer, "serial_number": certificate.serial_number}},
        "digest_algorithm": {"algorithm": digest},
        "signed_attrs": signer["signed_attrs"],
        "signature_algorithm": algorithm,
        "signature": signer["signature"].native,
    }
    if (timestamp := timestamp_in(signed_data)) is not None:
        signer_info["unsigned_attrs"] = [{"type": TIMESTAMP, "values": [respelt(timestamp["content"])]}]
    inside = signed_data["encap_content_info"]
    detached = inside["content_type"].native == "data"
    content = {
        "version": "v1" if detached else "v3",
        "digest_algorithms": [{"algorithm": digest}],
        "encap_content_info": {"content_type": "data"}
        if detached
        else {"content_type": "tst_info", "content": cms.ParsableOctetString(bytes(inside["content"]))},
        "certificates": list({one.sha256: one for one in certificates_in(signed_data)}.values()),
        "signer_infos": [signer_info],
    }
    return cms.ContentInfo({"content_type": "signed_data", "content": content})


def spelling(signed_data: Any, length: int) -> bytes:
    """As it stands in the PDF, where it takes this many bytes."""
    return b"<%s>" % respelt(signed_data).dump().hex().upper().encode().ljust(length - 2, b"0")


def is_untouched(pdf: bytes, seal: Any, catalogue: Any) -> bool:
    _, start, end, _ = seal.byte_range
    found = hash_of(certificates_in(seal.signed_data), timestamp_in(seal.signed_data))
    stated = catalogue.get(CERTIFICATES) or hash_of([seal.signer_cert], None)
    return found == stated and pdf[start:end] == spelling(seal.signed_data, end - start)
