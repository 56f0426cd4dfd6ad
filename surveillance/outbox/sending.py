"""Handing one message to a mail server or a webhook. Delivery is at least once: a crash repeats, and never loses."""

import base64
import hmac
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import TypeVar
from urllib.parse import urlsplit

import urllib3
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage
from django.db.models import QuerySet
from django.utils import timezone

from audit import trail
from audit.models import Entry
from audit.verification import in_batches
from surveillance.outbox.addresses import check_address
from surveillance.outbox.models import Call, Mail

LONGEST_WAIT_MINUTES = 60
CALL_TIMEOUT_S = 10
# A server that hangs must not hold the worker: the next sweep goes on where this one stops.
ROUND_S = 20
SENT_MAIL = "sent mail"

Message = TypeVar("Message", Mail, Call)


def send_due(waiting: QuerySet[Message], send: Callable[[Message], None]) -> None:
    """`send` marks a message sent, or raises OSError or ValueError."""
    due = waiting.filter(sent_at=None, next_attempt_at__lte=timezone.now()).order_by("attempts", "id")
    stop = time.monotonic() + ROUND_S
    while time.monotonic() < stop and (message := due.first()):
        row = type(message).objects.filter(pk=message.pk, sent_at=None)
        # Booking the next attempt first keeps other workers off this one, and is the retry if this process dies.
        retry_at = timezone.now() + timedelta(minutes=min(2 ** (message.attempts + 1), LONGEST_WAIT_MINUTES))
        if row.filter(attempts=message.attempts).update(attempts=message.attempts + 1, next_attempt_at=retry_at):
            try:
                send(message)
            except (OSError, ValueError) as error:
                row.update(last_error=(str(error) or type(error).__name__)[:300])


def send_mail(mail: Mail) -> None:
    headers = {
        "Auto-Submitted": "auto-generated",
        "Message-ID": f"<{mail.message_id}@{urlsplit(settings.PUBLIC_URL).hostname}>",
    }
    files = list(mail.attachments.all())
    attached = [(file.name, bytes(file.content), file.content_type) for file in files]
    EmailMessage(mail.subject, mail.body, to=[mail.recipient], headers=headers, attachments=attached).send()
    with trail.transaction():
        body = "" if mail.confidential else mail.body
        Mail.objects.filter(pk=mail.pk).update(sent_at=timezone.now(), last_error="", body=body)
        mail.attachments.update(content=b"")
        trail.record(SENT_MAIL, mail, after={file.name: file.sha256 for file in files} or None)


def send_call(call: Call) -> None:
    """Signed as the Standard Webhooks specification says, so that its libraries can verify it."""
    try:
        check_address(call.webhook.url)  # The operator may have narrowed the list since it was saved.
    except ValidationError as error:
        raise ValueError(" ".join(error.messages)) from None
    now = str(int(time.time()))
    signature = hmac.digest(call.webhook.signing_key, f"{call.message_id}.{now}.{call.body}".encode(), "sha256")
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "cadewatch",
        "webhook-id": call.message_id,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    status = _post(call.webhook.url, call.body, headers)
    if not 200 <= status < 300:
        raise OSError(f"It answered {status}{', a redirect, which is never followed' if status // 100 == 3 else ''}.")
    with trail.transaction():
        Call.objects.filter(pk=call.pk).update(sent_at=timezone.now(), last_error="")
        trail.record("called webhook", call)


def _post(url: str, body: str, headers: dict[str, str]) -> int:
    """The answer's body is never read, so it can be neither huge nor shown to anyone."""
    try:
        with urllib3.PoolManager(retries=False, timeout=CALL_TIMEOUT_S) as pool:
            answer = pool.request("POST", url, body=body, headers=headers, redirect=False, preload_content=False)
            answer.close()
    except urllib3.exceptions.HTTPError as error:
        raise OSError(f"It could not be reached ({type(error).__name__}).") from None
    return answer.status


def check_deliveries() -> Iterator[str]:
    """Reports and alerts rest on these records, so each must agree with the entry written when it was sent."""
    for ids in in_batches(Mail.objects.exclude(sent_at=None), "pk"):
        sendings = Entry.objects.filter(subject_type=Mail._meta.label_lower, subject_id__in=ids, action=SENT_MAIL)
        entries = dict(sendings.values_list("subject_id", "subject"))
        for mail in Mail.objects.filter(pk__in=ids).only("subject", "recipient"):
            if entries.get(str(mail.pk)) != str(mail):
                yield f"Mail {mail.pk} is marked sent, but no entry sent that message to that address."
