from collections.abc import Iterator

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from surveillance.access.rules import ADMINISTRATORS, Rule
from surveillance.outbox.models import Call, Mail
from surveillance.pages.layout import Need, counted
from surveillance.pages.lists import Column, list_page

SEEING_MAIL = Rule(ADMINISTRATORS, all_sites=True)


def needs(request: HttpRequest) -> Iterator[Need]:
    stuck = Mail.objects.filter(~Q(last_error="") if settings.MAIL_CONFIGURED else Q(), sent_at=None)
    if number := stuck.count():
        why = "the mail server refused or was away" if settings.MAIL_CONFIGURED else "no mail server is set"
        yield Need(
            "warning", f"{counted(number, 'message is', 'messages are')} waiting: {why}.", reverse("outbox:mail")
        )
    if number := Call.objects.filter(sent_at=None, webhook__paused=False).exclude(last_error="").count():
        text = f"{counted(number, 'webhook call has', 'webhook calls have')} failed, and will be tried again."
        yield Need("warning", text, reverse("outbox:webhooks"))


@SEEING_MAIL
def mail(request: HttpRequest) -> HttpResponse:
    """Never the bodies, which can hold somebody's password link."""
    columns = [
        Column("Queued", "queued_at"),
        Column("To", "recipient"),
        Column("Subject", "subject"),
        Column("State", "state"),
        Column("Server's answer", "last_error"),
    ]
    intro = "" if settings.MAIL_CONFIGURED else "No mail server is set (EMAIL_URL), so messages wait here."
    return list_page(request, "Mail", Mail.objects.defer("body"), columns, intro=intro, empty="No mail yet.")
