from typing import Any

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from surveillance.access.rules import ADMINISTRATORS, Rule
from surveillance.outbox.models import Mail
from surveillance.pages.lists import Column, list_page
from surveillance.pages.values import Badge

SEEING_MAIL = Rule(ADMINISTRATORS, all_sites=True)


def state(mail: Mail) -> Badge:
    if mail.sent_at:
        return Badge("Sent", "good")
    return Badge("Failed; will retry", "bad") if mail.last_error else Badge("Waiting", "warning")


def trouble(request: HttpRequest) -> dict[str, Any]:
    stuck = Mail.objects.filter(~Q(last_error="") if settings.MAIL_CONFIGURED else Q(), sent_at=None)
    return {"stuck": stuck.count(), "configured": settings.MAIL_CONFIGURED}


@SEEING_MAIL
def mail(request: HttpRequest) -> HttpResponse:
    """Never the bodies, which can hold somebody's password link."""
    columns = [
        Column("Queued", "queued_at"),
        Column("To", "recipient"),
        Column("Subject", "subject"),
        Column("State", state),
        Column("Server's answer", "last_error"),
    ]
    intro = "" if settings.MAIL_CONFIGURED else "No mail server is set (EMAIL_URL), so messages wait here."
    return list_page(request, "Mail", Mail.objects.defer("body"), columns, intro=intro, empty="No mail yet.")
