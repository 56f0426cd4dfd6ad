from celery import shared_task
from django.conf import settings

from surveillance.outbox import sending
from surveillance.outbox.models import Call, Mail


@shared_task
def send_waiting_mail() -> None:
    if settings.MAIL_CONFIGURED:
        sending.send_due(Mail.objects.all(), sending.send_mail)


@shared_task
def send_waiting_calls() -> None:
    sending.send_due(Call.objects.filter(webhook__paused=False).select_related("webhook"), sending.send_call)
