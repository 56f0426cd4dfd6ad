from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from audit import signatures
from reports import issuing, store, tasks
from reports.drafting import draft_report
from reports.models import Draft, Report
from reports.orders import same_subject
from surveillance.outbox.models import Mail
from surveillance.registry.models import Contact
from surveillance.registry.records import register
from tests.conftest import PASSWORD, drop_triggers
from tests.reports.reported import comparison, issued, pages, periodic
from tests.surveillance.drift.counted import AFTER, count

API = "/api/v1/report-drafts/"
pytestmark = pytest.mark.usefixtures("blank_charts")


def sign(api, draft, **values):
    return api.post(f"{API}{draft['id']}/sign/", {"password": PASSWORD, "sha256": draft["sha256"], **values})


def test_two_officers_sign_what_was_previewed(upgraded, api_as, audit_problems):
    first, second = api_as("officer", name="吉田 恵"), api_as("officer", name="Nguyễn An")
    order = {"kind": "periodic", "product": upgraded.product.pk, "first_month": "2026-03", "last_month": "2026-03"}
    draft = api_as("administrator").post(API, order | {"signers": 2, "conclusion": "We ask for a fix."}).json()
    previewed = pages(first.get(f"{API}{draft['id']}/pdf/").content)
    assert all("DRAFT" in page for page in previewed)

    assert sign(api_as("administrator"), draft).status_code == 403
    assert "not your password" in sign(first, draft, password="wrong").text
    assert "not the snapshot that you were shown" in sign(first, draft, sha256="0" * 64).text
    assert (sign(first, draft).json()["report"], Report.objects.count()) == (None, 0)
    assert Mail.objects.filter(subject__contains="second signature").get().recipient == second.user.email
    assert "another officer" in sign(first, draft).text
    report = Report.objects.get(pk=sign(second, draft).json()["report"])
    assert "it is issued" in sign(api_as("officer"), draft).text

    printed = pages(store.read(report))
    assert printed[0].split("cadewatch report")[0] == previewed[0].split("cadewatch report")[0]
    ending = "".join("".join(printed[-2:]).split())
    for signature in issuing.signatures_on(draft["id"]):
        assert "".join(f"{signature.name}{signature.signed_at:%F%T}UTC{signature.meaning}".split()) in ending
        assert signature.content_sha256 == signatures.digest(bytes(report.snapshot)) == draft["sha256"]
    assert ("DRAFT" in "".join(printed), "Weaskforafix." in ending, audit_problems()) == (False, True, [])
    drop_triggers()
    issuing.signatures_on(draft["id"]).last().delete()
    assert any("does not have its signatures" in problem for problem in audit_problems())


def test_a_draft_is_not_signed_once_its_records_or_its_snapshot_have_changed(upgraded, signer, api_as):
    draft, api = periodic(upgraded, conclusion="Kept."), api_as("officer")
    count(upgraded.room, AFTER + timedelta(days=10), [5])
    with pytest.raises(ValidationError, match="1 of its procedures have changed"):
        issued(draft, signer)
    again = Draft.objects.get(pk=api.post(f"{API}{draft.pk}/redraft/").json()["id"])
    assert (again.conclusion, api.get(f"{API}{draft.pk}/").json()["state"]) == ("Kept.", "discarded")
    Draft.objects.filter(pk=again.pk).update(snapshot=draft.snapshot)
    with pytest.raises(ValidationError, match="not the snapshot"):
        issued(again, signer)
    assert not issuing.signatures_on(again.pk).exists()


def test_a_signed_draft_is_issued_once_whatever_fails(upgraded, signer, timestamps, monkeypatch, home, audit_problems):
    register(Contact, vendor=upgraded.vendor, name="Vigilance", email="vigilance@acme.example")
    draft, timestamps.down = comparison(upgraded), True
    assert issued(draft, signer) is None
    assert "timestamp service" in Draft.objects.get().problem
    assert Mail.objects.filter(subject__contains="could not be sealed").count() == 1

    timestamps.down, stale = False, Draft.objects.get()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(issuing, "announce", lambda *_, **__: exit())  # The file is written, and nothing committed.
        tasks.sweep()
    assert (Report.objects.count(), len(list(home.rglob("*.pdf")))) == (0, 1)
    tasks.sweep()
    assert issuing.seal_draft(stale) == Report.objects.get()
    assert (len(list(home.rglob("*.pdf"))), Mail.objects.filter(recipient__contains="acme").count()) == (1, 1)
    assert (Draft.objects.get().problem, audit_problems()) == ("", [])


def test_a_correction_supersedes_a_report_and_says_so(upgraded, signer, api_as):
    wrong, api = issued(periodic(upgraded), signer), api_as("officer")
    before = store.read(wrong)
    count(upgraded.room, AFTER + timedelta(days=10), [5])
    assert wrong.flags.get().cause.endswith("counts now, and did not then.")
    with pytest.raises(ValidationError, match=f"{wrong.number} has been signed for the same subject"):
        issued(periodic(upgraded), signer)

    rival = draft_report(same_subject(wrong, supersedes=wrong, correction="Another."))
    draft = api.post(f"/api/v1/reports/{wrong.pk}/correct/", {"correction": "A procedure came late."}).json()
    right = Report.objects.get(pk=sign(api, draft).json()["report"])
    assert f"supersedes report {wrong.number}: A procedure came late." in pages(store.read(right))[0]
    assert (store.read(wrong), right.vendor, right.counted.count()) == (before, wrong.vendor, 7)
    assert api.get(f"/api/v1/reports/{wrong.pk}/").json()["superseded_by"] == right.pk
    checked = api.post("/api/v1/seals/verify/", {"file": SimpleUploadedFile("old.pdf", before)}, "multipart").json()
    assert (checked["verified"], checked["superseded_by"]) == (True, right.number)
    with pytest.raises(ValidationError, match=right.number):
        issued(rival, signer)


@pytest.mark.parametrize(
    ("values", "field"),
    [
        ({"product": None}, "product"),
        ({"first_month": "2026-03-15"}, "first_month"),
        ({"first_month": "0001-01"}, "first_month"),
        ({"first_month": "2026-04"}, "last_month"),
        ({"first_month": "2020-01"}, "last_month"),
        ({"first_month": "2199-01", "last_month": "2199-01"}, "last_month"),
        ({"kind": "trend"}, "alert"),
    ],
)
def test_a_bad_order_names_its_fault(registry, api_as, values, field):
    order = {"kind": "periodic", "product": registry.product.pk, "first_month": "2026-03", "last_month": "2026-03"}
    assert list(api_as("officer").post(API, order | values).json()) == [field]
