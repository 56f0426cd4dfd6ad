import hashlib

import pytest
from django.core.mail import EmailMessage
from django.utils import timezone

from audit import trail
from surveillance.outbox.mail import File, queue_mail
from surveillance.outbox.models import Attachment, Mail
from surveillance.outbox.tasks import send_waiting_mail
from tests.conftest import free_port

pytestmark = pytest.mark.django_db(transaction=True)


def later():
    Mail.objects.update(next_attempt_at=timezone.now())
    send_waiting_mail()


def test_mail_arrives_once_for_a_key(mail_server):
    for _ in range(2):
        queue_mail(["a@example.org", "b@example.org"], "Nguyễn\nBcc: c@example.org", "吉田", key="source 1 silent")
    later()
    assert [message["To"] for message in mail_server] == ["a@example.org", "b@example.org"]
    assert mail_server[0]["Subject"] == "Nguyễn Bcc: c@example.org"
    assert mail_server[0].get_content().strip() == "吉田"


def test_nothing_is_sent_for_what_was_rolled_back(mail_server):
    with pytest.raises(ZeroDivisionError), trail.transaction():
        queue_mail(["a@example.org"], "Subject", "Body")
        raise ZeroDivisionError
    later()
    assert mail_server == []


def test_mail_waits_for_a_server_that_is_down(mail_server, settings, client_as):
    working, settings.EMAIL_PORT = settings.EMAIL_PORT, free_port()
    queue_mail(["a@example.org"], "Subject", "Body")
    assert "1 message is waiting" in client_as().get("/").text
    settings.EMAIL_PORT = working
    later()
    assert [message["Subject"] for message in mail_server] == ["Subject"]


def test_mail_survives_a_worker_that_dies_holding_it(mail_server, settings, monkeypatch):
    def die(message):
        raise SystemExit

    settings.MAIL_CONFIGURED = False
    queue_mail(["a@example.org"], "Subject", "Body")
    settings.MAIL_CONFIGURED = True
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(EmailMessage, "send", die)
        send_waiting_mail()
    later()
    assert len(mail_server) == 1


def test_a_confidential_body_is_never_shown_and_is_erased(mail_server, settings, client_as):
    settings.MAIL_CONFIGURED, client = False, client_as()
    queue_mail(["a@example.org"], "Your link", "s3cret", confidential=True)
    for url in ("/mail/", "/api/v1/mail/"):
        assert "Your link" in client.get(url).text
        assert "s3cret" not in client.get(url).text
    settings.MAIL_CONFIGURED = True
    later()
    assert "s3cret" in mail_server[0].get_content()
    assert Mail.objects.get().body == ""


def test_an_attachment_arrives_whole_and_leaves_its_hash(mail_server):
    content = bytes(range(256)) * 40
    report = File("Bericht 吉田\n.pdf", content)
    first, again = (queue_mail(["a@example.org"], "Report", "Body", key="1", attachments=[report]) for _ in range(2))
    assert first == again and again[0].state.text == "Sent"
    ((attached,),) = (list(message.iter_attachments()) for message in mail_server)
    assert (attached.get_filename(), attached.get_content()) == ("Bericht 吉田 .pdf", content)
    assert trail.history(first[0]).get().values_after == {"Bericht 吉田 .pdf": hashlib.sha256(content).hexdigest()}
    assert bytes(Attachment.objects.get().content) == b""


def test_a_crash_after_sending_repeats_the_message_under_the_same_id(mail_server, settings, monkeypatch):
    def die(*args, **options):
        raise SystemExit

    settings.MAIL_CONFIGURED = False
    queue_mail(["a@example.org"], "Subject", "Body", attachments=[File("report.pdf", b"%PDF")])
    settings.MAIL_CONFIGURED = True
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(trail, "record", die)
        send_waiting_mail()
    later()
    first, second = mail_server
    assert first["Message-ID"] == second["Message-ID"]
    assert next(second.iter_attachments()).get_content() == b"%PDF"


def test_a_forged_delivery_record_fails_verification(mail_server, audit_problems):
    (mail,) = queue_mail(["a@example.org"], "Subject", "Body")
    assert audit_problems() == []
    Mail.objects.update(recipient="b@example.org")
    assert audit_problems() == [f"Mail {mail.pk} is marked sent, but no entry sent that message to that address."]
