from typing import Any

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from surveillance.access.rules import ADMINISTRATORS, Rule
from surveillance.outbox.models import Call, Mail
from surveillance.pages.lists import Column, list_page

SEEING_MAIL = Rule(ADMINISTRATORS, all_sites=True)


def trouble(request: HttpRequest) -> dict[str, Any]:
    stuck = Mail.objects.filter(~Q(last_error="") if settings.MAIL_CONFIGURED else Q(), sent_at=None)
    failing = Call.objects.filter(sent_at=None, webhook__paused=False).exclude(last_error="")
    return {"stuck": stuck.count(), "configured": settings.MAIL_CONFIGURED, "failing": failing.count()}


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
