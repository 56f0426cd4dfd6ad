from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import timezone

from audit import trail
from surveillance.outbox.models import Mail

LONGEST_WAIT_MINUTES = 60


@shared_task
def send_waiting_mail() -> None:
    if settings.MAIL_CONFIGURED:
        for mail in Mail.objects.filter(sent_at=None, next_attempt_at__lte=timezone.now()).order_by("id"):
            _attempt(mail)


def _attempt(mail: Mail) -> None:
    row = Mail.objects.filter(pk=mail.pk)
    # Booking the next attempt first keeps other workers off this one, and is the retry if this process dies.
    wait = timedelta(minutes=min(2 ** (mail.attempts + 1), LONGEST_WAIT_MINUTES))
    unclaimed = row.filter(attempts=mail.attempts, sent_at=None)
    if not unclaimed.update(attempts=mail.attempts + 1, next_attempt_at=timezone.now() + wait):
        return
    try:
        EmailMessage(mail.subject, mail.body, to=[mail.recipient], headers={"Auto-Submitted": "auto-generated"}).send()
    except (OSError, ValueError) as error:
        row.update(last_error=str(error)[:300])
        return
    with trail.transaction():
        row.update(sent_at=timezone.now(), last_error="", body="" if mail.confidential else mail.body)
        trail.record("sent mail", mail)
