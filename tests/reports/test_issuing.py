import io
import re
from datetime import timedelta

import pytest
from cryptography.x509 import load_pem_x509_certificates
from django.core.files.storage import default_storage
from django.db import DatabaseError, transaction
from django.urls import reverse
from pypdf import PdfReader

from audit import trail
from audit.models import Entry
from reports import flags, store
from reports.issuing import issue_report
from reports.models import Report
from reports.recomputing import FILE_NAME
from reports.verification import verify_report
from surveillance.drift.versions import Selection
from surveillance.pages.previews import rehearse
from surveillance.registry.deployments import correct
from tests.surveillance.drift.counted import AFTER, BEFORE, NEW, count, run_at_the_other_site

API = "/api/v1/reports/"
pytestmark = pytest.mark.usefixtures("blank_charts")


@pytest.fixture
def report(upgraded):
    return issue_report(Selection(upgraded.version, upgraded.next_version))


def test_a_report_sealed_unsigned_verifies_says_so_and_reaches_no_vendor(upgraded, api_as, audit_problems):
    api = api_as("officer", name="吉田 Nguyễn")
    head = Entry.objects.first().hash
    issued = api.post(API, upgraded.choice).json()
    pdf = api.get(f"{API}{issued['id']}/pdf/", HTTP_ACCEPT="application/pdf").content

    verification = verify_report(pdf, load_pem_x509_certificates(issued["certificate"].encode()))
    assert verification.passed
    assert (verification.summary, issued["verdict"], issued["flagged"]) == (issued["summary"], "worse", False)
    assert api_as("vendor", vendor=upgraded.vendor).get("/api/v1/vendor/reports/").json()["results"] == []
    assert [(entry.action, entry.actor_id) for entry in trail.history(Report.objects.get())] == [
        ("downloaded", api.user.pk),
        ("issued", api.user.pk),
    ]
    assert audit_problems() == []

    reader = PdfReader(io.BytesIO(pdf))
    printed, embedded = "".join(p.extract_text() for p in reader.pages), reader.attachments[FILE_NAME][0]
    assert all(part in printed for part in ("吉田", "February 2026 to March 2026", issued["number"]))
    assert head in embedded.decode()
    assert all("NOT SIGNED" in page.extract_text() for page in reader.pages)
    assert not re.search(r"2026-0[23]|SN-1|Room 1|example\.org|SYNTHETIC", printed + embedded.decode())
    assert not re.search(r"\d{4}-\d\d-", embedded.decode())


def test_only_managers_issue_and_a_refusal_leaves_nothing(upgraded, client_as, api_as, home):
    for role in ("reviewer", "auditor", "vendor"):
        assert client_as(role).post(reverse("reports:issue"), upgraded.choice).status_code == 403
        assert api_as(role).post(API, upgraded.choice).status_code == 403
    count(upgraded.room, AFTER + timedelta(days=30), [1], instrument="Other lab")
    assert "different instruments" in client_as("officer").post(reverse("reports:issue"), upgraded.choice).text
    assert not Report.objects.exists()
    assert not list(home.rglob("*.pdf"))


def test_a_report_over_all_sites_is_hidden_from_those_limited_to_one(upgraded, report, client_as, api_as):
    limited = client_as("officer", sites=[upgraded.site])
    api_as("officer", sites=[upgraded.site]).post(API, upgraded.choice)
    own = Report.objects.get(site=upgraded.site)
    for name in ("report", "pdf", "certificate"):
        assert [limited.get(reverse(f"reports:{name}", args=[r.pk])).status_code for r in (own, report)] == [200, 404]
    for url in (reverse("reports:reports"), reverse("overview")):
        assert [r.number in limited.get(url).text for r in (own, report)] == [True, False]
    assert api_as("officer", sites=[upgraded.other_site]).get(API).json()["results"] == []


def test_a_stored_report_cannot_change_unnoticed(report, client_as, audit_problems):
    with pytest.raises(DatabaseError), transaction.atomic():
        Report.objects.update(verdict="lower")
    with default_storage.open(store.name_of(report), "ab") as file:
        file.write(b"\n")
    assert audit_problems() == [f"The stored PDF of report {report.number} is not the one that was issued."]
    assert client_as().get(reverse("reports:pdf", args=[report.pk])).status_code == 409
    default_storage.delete(store.name_of(report))
    assert audit_problems() == [f"The PDF of report {report.number} is missing or cannot be read."]


def test_a_corrected_deployment_previews_and_flags_the_report(upgraded, report, audit_problems):
    def put_the_upgrade_later():
        deployment = upgraded.next_version.deployments.get()
        return correct(deployment, "Wrong day", started_at=AFTER + timedelta(days=1, hours=1))

    (effect,) = (one for one in rehearse(put_the_upgrade_later).effects if one.url == report.get_absolute_url())
    assert effect.detail == "2 of its procedures change"
    assert not report.flags.exists()
    put_the_upgrade_later()
    assert report.flags.get().cause == f"{upgraded.new[0]} belongs to the other version. Reason: Wrong day"
    assert list(flags.changes(report)) == [procedure.pk for procedure in upgraded.new[:2]]
    assert audit_problems() == []


@pytest.mark.parametrize(
    ("day", "options", "change"),
    [
        (AFTER, {"flagged": NEW[:1], "polyp_free": False}, "no longer counts"),
        (AFTER, {"flagged": [1]}, "has other counts"),
        (BEFORE + timedelta(hours=3), {"flagged": [1]}, "counts now, and did not then"),
    ],
)
def test_other_changes_to_its_procedures_flag_it(upgraded, report, day, options, change):
    (procedure,) = count(upgraded.room, day, **options)
    assert report.flags.get().cause == f"{procedure} {change}."


def test_what_does_not_touch_its_counts_does_not_flag_it(upgraded):
    report = issue_report(Selection(upgraded.version, upgraded.next_version, site=upgraded.site))
    count(upgraded.room, AFTER + timedelta(days=30), [1])
    count(upgraded.room, AFTER, [1], instrument="Other lab")
    run_at_the_other_site(upgraded, [1, 2])
    correct(upgraded.next_version.deployments.get(room=upgraded.room), "Wrong day", started_at=AFTER - timedelta(1))
    assert (report.flags.count(), flags.changes(report)) == (0, {})
