import io
from datetime import timedelta

import av
import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from pypdf import PdfReader

from reports import disputes, store, tasks
from reports.drafting import draft_report
from reports.models import Dispute, Report
from reports.orders import Order, same_subject
from reports.screening import Screen
from surveillance.analyses.excerpts import current_analysis
from surveillance.intake.models import Hold, Procedure
from surveillance.intake.pseudonyms import endoscopist_pseudonym
from surveillance.intake.retention import opt_out
from surveillance.monitoring import handling
from surveillance.outbox.models import Mail
from surveillance.outbox.tasks import send_waiting_mail
from surveillance.registry.deployments import deploy
from surveillance.registry.models import Contact, Deployment, Product, Room, SoftwareVersion, Unit, Vendor
from surveillance.registry.records import register
from tests.conftest import PASSWORD, free_port
from tests.reports.reported import FEBRUARY, comparison, issued, periodic
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.drift.counted import AFTER
from tests.surveillance.monitoring import watched

API = "/api/v1/vendor/reports/"


@pytest.fixture
def rival(registry):
    product = register(Product, vendor=register(Vendor, name="Zyxwell Medical"), name="Qspotter")
    room, unit = register(Room, site=registry.site, name="Room 2"), register(Unit, product=product, serial_number="Q-9")
    deploy(unit, register(SoftwareVersion, product=product, name="7"), room, watched.day(-4))
    watched.count(room, [7777] * 3, 11)
    return product.vendor


@pytest.fixture
def report(blank_charts, upgraded, signer):
    register(Contact, vendor=upgraded.vendor, name="Vigilance", email="vigilance@acme.example")
    return issued(comparison(upgraded), signer)


def test_nothing_planted_reaches_a_vendor(registry, rival, signer, mail_server, settings, client_as, api_as, poppler):
    secret = "Mrs Plantagenet, seen 2026-01-19 by Dr Okonkwo on SN-55071; Zyxwell Medical's Qspotter does better"
    watched.amend(registry.unit, serial_number="SN-55071")
    watched.amend(registry.version, declared_rate=9, declared_definition="As on SN-55071, unlike Qspotter.")
    register(Contact, vendor=registry.vendor, name="Vigilance", email="vigilance@acme.example")
    register(Contact, vendor=rival, name="Other", email="other@zyxwell.example")
    rows = {"instrument": "Lab of Zyxwell Medical 2026-01-19", "endoscopist": ["Dr Okonkwo"] * 10}
    watched.count(registry.room, watched.USUAL, 0, **rows)
    watched.watch(registry, signer, reason=secret)
    watched.count(registry.room, watched.HIGH * 2, **rows)
    rise = next(alert for alert in watched.alerts() if alert.kind == "rise")
    today = watched.today(rise)
    handling.take_up(rise, signer.user)
    handling.add_note(rise, signer.user, secret)
    action = handling.add_action(
        rise, description=secret, owner=signer.user, due_on=today, criterion=secret, check_on=today
    )
    handling.complete_action(action, secret)
    handling.check_action(action, True, secret)
    handling.decide(rise, signer.user, reportable=False, rationale=secret, aware_on=today)
    handling.close_alert(signer, rise, "device", secret)
    january = FEBRUARY.replace(month=1)
    reports = [
        issued(draft, signer)
        for draft in (periodic(registry, january, january), draft_report(Order("trend", alert=rise)))
    ]
    send_waiting_mail()

    client, api = client_as("vendor", vendor=registry.vendor), api_as("vendor", vendor=registry.vendor)
    seen = [client.get(url).text for url in ("/", reverse("reports:portal"), API)]
    mails = [mail for mail in mail_server if not mail["To"].endswith("example.org")]
    assert [mail["To"] for mail in mails] == ["vigilance@acme.example"] * 2
    for report, mail in zip(reports, mails, strict=True):
        (attached,) = mail.iter_attachments()
        pdf = attached.get_content()
        assert pdf == api.get(f"{API}{report.number}/pdf/").content == store.read(report)
        reader = PdfReader(io.BytesIO(pdf))
        assert not any(page.images for page in reader.pages)
        seen += [str(mail.items()), mail.get_body().get_content(), str(reader.metadata), str(reader.outline)]
        seen += [poppler("pdftotext", pdf, "-"), *(file.decode() for (file,) in reader.attachments.values())]
        seen += [client.get(reverse("reports:portal_report", args=[report.number])).text]
        seen += [api.get(f"{API}{report.number}/").text]
    planted = ["Plantagenet", "Okonkwo", endoscopist_pseudonym("Dr Okonkwo"), "55071", "Q-9", "Zyxwell", "Qspotter"]
    planted += ["7777", "7,777", "77.77", "2026-01-", "19 Jan", "Room 1", "Room 2"]
    assert [value for value in planted if value in " ".join(seen)] == []
    kept = bytes(draft_report(Order("trend", alert=rise, internal=True)).snapshot).decode()
    assert secret in kept  # The search would have found it.


def test_words_for_the_vendor_are_screened(registry, rival):
    watched.count(registry.room, [1], endoscopist=["Ada Okonkwo"])
    screen = Screen(registry.vendor)
    for words in (
        "on 3 March",
        "March 3rd",
        "03.03.2026",
        "2026/3/3",
        "unit sn-1.",
        "ＱＳＰＯＴＴＥＲ's",
        "(ada  okonkwo)",
        "E-12AB34CD",
    ):
        with pytest.raises(ValidationError, match="Leave it out"):
            screen.refuse("answer", f"See {words} too")
    screen.refuse(
        "answer", "PolypEye 2.1.10 rose in March 2026 to 9.5%, or by 3.1.2; in May 12.5%. SN-12 is no serial."
    )
    with pytest.raises(ValidationError, match="conclusion"):
        periodic(registry, conclusion="Worse than Qspotter")


def test_a_vendor_sees_its_own_issued_reports_and_nothing_else(upgraded, report, signer, client_as, api_as):
    hidden = [periodic(upgraded).number, issued(periodic(upgraded, internal=True), signer).number]
    own, api = client_as("vendor", vendor=upgraded.vendor), api_as("vendor", vendor=upgraded.vendor)
    assert [row["number"] for row in api.get(API).json()["results"]] == [report.number]
    strangers = client_as("vendor"), client_as("vendor", vendor=upgraded.vendor, sites=[upgraded.site])
    for client, number in [*((own, number) for number in hidden), *((one, report.number) for one in strangers)]:
        assert number not in client.get(reverse("reports:portal")).text + client.get("/").text
        for base in ("/reports/portal/", API):
            found = [client.get(f"{base}{number}/{end}").status_code for end in ("", "pdf/")]
            found += [client.post(f"{base}{number}/{end}/").status_code for end in ("acknowledge", "dispute")]
            assert found == [404] * 4
    first, again = (api.post(f"{API}{report.number}/acknowledge/").json()["acknowledged_at"] for _ in range(2))
    assert first == again is not None


def test_delivery_is_retried_recorded_and_not_repeated(upgraded, report, mail_server, settings, api_as):
    api, url, port = api_as("officer"), f"/api/v1/reports/{report.pk}/", settings.EMAIL_PORT
    settings.EMAIL_PORT = free_port()
    send_waiting_mail()
    (failed,) = api.get(url).json()["deliveries"]
    assert (failed["sent_at"], failed["attempts"], bool(failed["last_error"])) == (None, 1, True)
    assert "no contact who has not had it" in api.post(f"{url}send/").text
    register(Contact, vendor=upgraded.vendor, name="New", email="new@acme.example")
    api.post(f"{url}send/")
    settings.EMAIL_PORT = port
    Mail.objects.update(next_attempt_at=timezone.now())
    send_waiting_mail()
    assert sorted(mail["To"] for mail in mail_server if "acme" in mail["To"]) == [
        "new@acme.example",
        "vigilance@acme.example",
    ]
    assert [bool(one["sent_at"]) for one in api.get(url).json()["deliveries"]] == [True, True]


def test_a_dispute_has_an_owner_a_due_date_and_a_signed_outcome(upgraded, report, signer, api_as, audit_problems):
    vendor, officer, own = api_as("vendor", vendor=upgraded.vendor), api_as("officer"), f"{API}{report.number}/"
    (raised,) = vendor.post(f"{own}dispute/", {"grounds": "The colons were dirtier."}).json()["disputes"]
    dispute, today = Dispute.objects.get(), timezone.localdate()
    assert (dispute.owner, raised["due_on"]) == (signer.user, str(today + timedelta(days=30)))
    assert "open already" in vendor.post(f"{own}dispute/", {"grounds": "Again"}).text
    url, handover = f"/api/v1/disputes/{dispute.pk}/", {"due_on": today, "reason": "On leave"}
    assert "quality officer" in officer.post(f"{url}assign/", handover | {"owner": vendor.user.pk}).text
    assert officer.post(f"{url}assign/", handover | {"owner": officer.user.pk}).json()["owner"] == officer.user.pk

    Dispute.objects.update(due_on=today - timedelta(days=1))
    tasks.sweep()
    tasks.sweep()
    assert Mail.objects.filter(subject__contains="overdue", recipient=officer.user.email).count() == 1
    Dispute.objects.update(due_on=today)

    def close(outcome, answer="We counted again.", password=PASSWORD):
        return officer.post(f"{url}close/", {"outcome": outcome, "answer": answer, "password": password})

    assert "correction first" in close("superseded").text
    assert "is a serial number" in close("upheld", "Only SN-1 did it.").text
    assert "not your password" in close("upheld", password="no").text
    right = issued(draft_report(same_subject(report, supersedes=report, correction="Recounted.")), signer)
    assert "cannot be upheld" in close("upheld").text
    assert close("superseded").status_code == 200
    assert "is closed" in close("superseded").text
    seen = vendor.get(own).json()
    (closed,) = seen["disputes"]
    assert (closed["outcome"], closed["signatures"][0]["name"]) == ("superseded", officer.user.name)
    assert seen["superseded_by"] == right.number
    assert right.number in vendor.post(f"{own}dispute/", {"grounds": "Again"}).text
    told = Mail.objects.filter(body__contains="We counted again.").values_list("recipient", flat=True)
    assert (set(told), audit_problems()) == ({vendor.user.email, "vigilance@acme.example"}, [])


def test_a_superseded_report_is_mailed_to_nobody_new(upgraded, report, signer, api_as):
    right = issued(draft_report(same_subject(report, supersedes=report, correction="Recounted.")), signer)
    register(Contact, vendor=upgraded.vendor, name="New", email="new@acme.example")
    refusal = api_as("officer").post(f"/api/v1/reports/{report.pk}/send/")
    assert (refusal.status_code, right.number in refusal.text) == (400, True)
    assert not Mail.objects.filter(recipient="new@acme.example").exists()


def test_a_disputes_answer_is_not_mailed_to_one_who_has_left_the_vendor(upgraded, report, signer, make_user):
    leaver = make_user("vendor", vendor=upgraded.vendor)
    dispute = disputes.raise_dispute(report, leaver, "The colons were dirtier.")
    leaver.is_active = False
    leaver.save()
    disputes.close_dispute(dispute, signer, "upheld", "We counted again.")
    assert [mail.recipient for mail in Mail.objects.filter(body__contains="counted again")] == [
        "vigilance@acme.example"
    ]


def test_only_a_clip_that_an_officer_viewed_and_released_reaches_the_vendor(registry, signer, api_as, blank_charts):
    (procedure,) = make_procedures(registry.room, AFTER, [30], events=2, playable=True, quality=None)
    (uncounted,) = make_procedures(registry.room, AFTER - timedelta(days=30), [30], quality=None)
    report, vendor = issued(periodic(registry), signer), api_as("vendor", vendor=registry.vendor)
    dispute, officer = disputes.raise_dispute(report, vendor.user, "Show us."), api_as("officer")
    tasks.sweep()
    assert [hold.procedure for hold in Hold.objects.filter(released_at=None)] == [procedure]

    def url(of: Procedure, event=0):
        return f"/api/v1/disputes/{dispute.pk}/procedures/{of.pk}/events/{current_analysis(of).events.all()[event].pk}/"

    def release(api, **options):
        return api.post(f"{url(procedure, **options)}release/", {"password": PASSWORD})

    assert officer.get(f"{url(uncounted)}clip/").status_code == 404
    viewed = officer.get(f"{url(procedure)}clip/").content
    assert "Play the clip first" in release(api_as("officer")).text
    assert "Play the clip first" in release(officer, event=1).text
    (clip,) = release(officer).json()["clips"]
    address = f"/api/v1/vendor/clips/{clip['number']}/video/"
    assert vendor.get(f"{API}{report.number}/").json()["disputes"][0]["clips"] == [clip["number"]]
    assert (vendor.get(address).content, api_as("vendor").get(address).status_code) == (viewed, 404)
    with av.open(io.BytesIO(viewed)) as video:
        assert "creation_time" not in video.metadata | video.streams[0].metadata

    officer.post(f"/api/v1/disputes/{dispute.pk}/withdraw/", {"clip": clip["number"], "reason": "Wrong one"})
    assert vendor.get(address).status_code == 404
    address = f"/api/v1/vendor/clips/{release(officer).json()['clips'][1]['number']}/video/"
    assert vendor.get(address).status_code == 200
    ran = Deployment.objects.filter(pk=procedure.deployment_id)
    other = register(Product, vendor=register(Vendor, name="Other"), name="Theirs")
    ran.update(version=register(SoftwareVersion, product=other, name="9"))
    assert vendor.get(address).status_code == 404
    ran.update(version=registry.version)
    opt_out(procedure)
    assert vendor.get(address).status_code == 404
    disputes.close_dispute(dispute, signer, "upheld", "It stands.")
    tasks.sweep()
    assert not Hold.objects.filter(released_at=None).exists()


def test_queries_do_not_grow_with_reports(upgraded, report, client_as):
    staff, vendor = client_as("officer"), client_as("vendor", vendor=upgraded.vendor)
    asked = [(staff, f"/reports/{end}") for end in ("", "drafts/?state=issued", "disputes/")]
    asked += [(staff, f"/api/v1/{end}/") for end in ("reports", "report-drafts", "disputes")]
    asked += [(vendor, "/reports/portal/"), (vendor, API)]

    def queries():
        with CaptureQueriesContext(connection) as made:
            assert {client.get(url).status_code for client, url in asked} == {200}
        return len(made)

    disputes.raise_dispute(report, vendor.user, "No.")
    queries()
    few = queries()
    for number in "ABC":
        copy, draft = Report.objects.latest("id"), report.draft
        draft.pk, draft.number = None, number
        draft.save()
        copy.pk, copy.number, copy.draft, copy.supersedes_id = None, number, draft, copy.pk
        copy.save()
        disputes.raise_dispute(copy, vendor.user, "No.")
    assert queries() == few
