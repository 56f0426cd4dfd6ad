import io
from datetime import UTC, datetime, timedelta
from shutil import copy

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.x509 import load_pem_x509_certificates
from django.core.files.uploadedfile import SimpleUploadedFile
from pyhanko.pdf_utils.reader import PdfFileReader

from audit.models import Entry
from reports import envelope, keys, seal_check, store
from reports.sealing import seal_pdf
from reports.seals import current_seal
from reports.verification import verify_report
from tests.reports.authority import PASSPHRASE
from tests.reports.reported import comparison, issued

API = "/api/v1/seals/"


@pytest.fixture
def own_keys(settings, tmp_path):
    """So that a change of seal ends with the test."""
    current_seal()
    (folder := tmp_path / "keys").mkdir()
    for file in filter(lambda file: file.is_file(), settings.KEYS_DIR.iterdir()):
        copy(file, folder)
    settings.KEYS_DIR = folder


@pytest.fixture
def stamped(authority, timestamps, unsealed, frozen):
    own = keys.from_pkcs12(authority.pkcs12(), PASSPHRASE)
    return own, seal_pdf(unsealed, frozen.to_bytes(), own, timestamps.url)


def in_five_years(monkeypatch):
    context, later = seal_check.ValidationContext, datetime.now(UTC) + timedelta(days=5 * 365)
    monkeypatch.setattr(seal_check, "ValidationContext", lambda moment, **rest: context(moment=moment or later, **rest))


def test_a_sites_key_seals_with_its_chain_and_a_timestamp(stamped, authority, poppler):
    own, pdf = stamped
    pinned, by_issuer = (verify_report(pdf, [trusted]) for trusted in (own.certificate, authority.certificate))
    assert (pinned.passed, by_issuer.passed) == (True, True)
    assert pinned.checks[1].detail.endswith("Invented TSA”, whose certificate is not among those trusted")
    assert by_issuer.checks[1].detail.endswith("Invented TSA”")
    verdict = poppler("pdfsig", pdf)
    assert all(part in verdict for part in ("Signature is Valid", "- Total document signed", "ETSI.CAdES.detached"))


def test_no_byte_of_the_chain_or_the_timestamp_can_change_or_go(stamped):
    own, pdf = stamped
    (seal,) = PdfFileReader(io.BytesIO(pdf)).embedded_signatures
    _, start, end, _ = seal.byte_range
    for place in range(start + 1, start + len(pdf[start:end].rstrip(b"0>")), 97):
        changed = pdf[:place] + (b"3" if pdf[place] != 51 else b"4") + pdf[place + 1 :]
        assert not seal_check.check_seal(changed, [own.certificate]).passed, place
    del seal.signed_data["signer_infos"][0]["unsigned_attrs"]
    stripped = pdf[:start] + envelope.spelling(seal.signed_data, end - start) + pdf[end:]
    assert verify_report(stripped, [own.certificate]).checks[0].detail == "the seal's own bytes were changed"


def test_a_report_outlives_its_certificate(stamped, authority, unsealed, frozen, monkeypatch):
    own, pdf = stamped
    plain = seal_pdf(unsealed, frozen.to_bytes(), own)
    in_five_years(monkeypatch)
    found = [verify_report(one, [by]).passed for by in (own.certificate, authority.certificate) for one in (pdf, plain)]
    # Its issuer's certificate alone cannot tell when an expired key sealed, unless there is a timestamp.
    assert found == [True, True, True, False]


def test_old_reports_verify_after_a_change_of_key(own_keys, blank_charts, upgraded, signer, authority, api_as):
    before, api = store.read(issued(comparison(upgraded), signer)), api_as("administrator")
    file = SimpleUploadedFile("seal.p12", authority.pkcs12(rsa.generate_private_key(65537, 2048)))
    changed = api.post(API, {"file": file, "passphrase": PASSPHRASE, "reason": "Our own"}, "multipart").json()
    assert changed["subject"] == "CN=Invented Hospital"
    assert Entry.objects.get(action="changed the seal").values_after == {"certificate": changed["fingerprint"]}
    after = store.read(issued(comparison(upgraded), signer))
    new, old = load_pem_x509_certificates(api.get(f"{API}certificates/").content)
    assert [verify_report(pdf, [by]).passed for pdf in (before, after) for by in (old, new)] == [
        True,
        False,
        False,
        True,
    ]
    for pdf, verified in ((before, True), (after, True), (after + b" ", False)):
        uploaded = {"file": SimpleUploadedFile("report.pdf", pdf)}
        assert api_as("vendor").post(f"{API}verify/", uploaded, "multipart").json()["verified"] is verified


def test_a_key_that_cannot_seal_is_refused_at_once(own_keys, authority, api_as, registry):
    api, before = api_as("administrator"), current_seal().fingerprint
    for content, passphrase, cause in (
        (authority.pkcs12(), "wrong", "passphrase is wrong"),
        (b"not a key", "", "no PKCS#12"),
        (b"0" * 200_000, "", "at most 100 kB"),
        (authority.pkcs12(days=(-9, -1)), PASSPHRASE, "not valid today"),
        (authority.pkcs12(usage="key_agreement"), PASSPHRASE, "does not allow signatures"),
        (authority.pkcs12(rsa.generate_private_key(65537, 1024)), PASSPHRASE, "at least 2,048"),
    ):
        values = {"file": SimpleUploadedFile("seal.p12", content), "passphrase": passphrase, "reason": "Try"}
        assert cause in api.post(API, values, "multipart").json()["file"][0]
    for other in (api_as("officer"), api_as("administrator", sites=[registry.site])):
        assert other.post(API, {"generate": True, "reason": "Try"}).status_code == 403
    assert current_seal().fingerprint == before
