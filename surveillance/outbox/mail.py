"""Mail goes through the database, so that it is sent if its cause commits, whatever crashes afterwards."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import uuid4

from django.conf import settings
from django.db import transaction

from surveillance.outbox.models import Attachment, Mail
from surveillance.outbox.tasks import send_waiting_mail


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    content_type: str = "application/pdf"


@transaction.atomic
def queue_mail(
    to: Iterable[str],
    subject: str,
    body: str,
    *,
    key: str = "",
    confidential: bool = False,
    attachments: Sequence[File] = (),
) -> list[Mail]:
    """Queue a plain-text message for each address. One `key` reaches an address once, however often it is queued."""
    key, queued = key or uuid4().hex, []
    values = {"subject": _one_line(subject, 300), "body": body, "confidential": confidential}
    for address in dict.fromkeys(to):
        mail, is_new = Mail.objects.get_or_create(key=key, recipient=address, defaults=values)
        if is_new:
            Attachment.objects.bulk_create(_attachment(mail, file) for file in attachments)
        queued.append(mail)
    if settings.MAIL_CONFIGURED:
        # Only a hint: if the broker is down, the scheduled sweep finds the message.
        transaction.on_commit(lambda: send_waiting_mail.delay(), robust=True)
    return queued


def absolute_url(path: str) -> str:
    return f"{settings.PUBLIC_URL}{path}"


def _attachment(mail: Mail, file: File) -> Attachment:
    name, sha256 = _one_line(file.name, 200), hashlib.sha256(file.content).hexdigest()
    return Attachment(mail=mail, name=name, content_type=file.content_type, content=file.content, sha256=sha256)


def _one_line(text: str, longest: int) -> str:
    return " ".join(text.split())[:longest]
