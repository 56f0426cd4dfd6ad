"""Mail goes through the database, so that it is sent if its cause commits, whatever crashes afterwards."""

from collections.abc import Iterable
from uuid import uuid4

from django.conf import settings
from django.db import transaction

from surveillance.outbox.models import Mail
from surveillance.outbox.tasks import send_waiting_mail


def queue_mail(to: Iterable[str], subject: str, body: str, *, key: str = "", confidential: bool = False) -> None:
    """Queue a plain-text message for each address. One `key` reaches an address once, however often it is queued."""
    key, one_line = key or uuid4().hex, " ".join(subject.split())[:300]
    Mail.objects.bulk_create(
        [Mail(key=key, recipient=address, subject=one_line, body=body, confidential=confidential) for address in to],
        ignore_conflicts=True,
    )
    if settings.MAIL_CONFIGURED:
        # Only a hint: if the broker is down, the scheduled sweep finds the message.
        transaction.on_commit(lambda: send_waiting_mail.delay(), robust=True)


def absolute_url(path: str) -> str:
    return f"{settings.PUBLIC_URL}{path}"
