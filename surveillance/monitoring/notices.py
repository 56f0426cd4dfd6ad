"""Tells people and other systems, through the outbox: a notice commits with its cause, and its key sends it once."""

from collections.abc import Iterable

from django.template.loader import render_to_string
from django.urls import reverse

from surveillance.access.rules import MANAGERS, OFFICERS
from surveillance.accounts.models import User
from surveillance.monitoring.models import Alarm, Alert, Watch
from surveillance.outbox.mail import absolute_url, queue_mail
from surveillance.outbox.webhooks import announce


def raised(alert: Alert) -> None:
    news = f"Please take it up within {alert.plan.respond_days} days."
    _tell(alert, "opened", "opened", "New", news, User.objects.addresses_to_tell(alert.site_id, OFFICERS))


def widened(alert: Alert, alarm: Alarm, news: str) -> None:
    _tell(alert, "widened", f"widened {alarm.pk}", "Wider", news, _concerned(alert))


def flagged(alert: Alert) -> None:
    news = "The records behind it have changed. The alert stays, and its page says what changed."
    _tell(alert, "flagged", "flagged", "Records changed", news, _concerned(alert))


def assigned(alert: Alert, owner: User, what: str, key: str) -> None:
    _mail(alert, key, "Yours", f"{what} is now yours.", [owner.email])


def taken_up(alert: Alert) -> None:
    _announce(alert, "investigating", "investigating")


def overdue(alert: Alert, key: str, news: str) -> None:
    _tell(alert, "overdue", key, "Overdue", news, User.objects.addresses_to_tell(alert.site_id, MANAGERS))


def closed(alert: Alert) -> None:
    news = f"It was closed: {alert.get_outcome_display().lower()}."
    _tell(alert, "closed", "closed", "Closed", news, User.objects.addresses_to_tell(alert.site_id, OFFICERS))


def baseline_wanted(watch: Watch) -> None:
    url = absolute_url(reverse("monitoring:unit", args=[watch.site_id, watch.unit_id]))
    queue_mail(
        User.objects.addresses_to_tell(watch.site_id, OFFICERS),
        f"{watch.unit} needs a baseline",
        f"{watch.unit}, at {watch.site}:\n{watch.detail}\n\n{url}\n",
        key=f"watch {watch.pk} {watch.stage} {watch.baseline_id}",
    )


def _concerned(alert: Alert) -> list[str]:
    officers = User.objects.addresses_to_tell(alert.site_id, OFFICERS)
    return [alert.owner.email] if alert.owner and alert.owner.email in officers else officers


def _tell(alert: Alert, event: str, key: str, heading: str, news: str, to: Iterable[str]) -> None:
    _mail(alert, key, heading, news, to)
    _announce(alert, event, key)


def _mail(alert: Alert, key: str, heading: str, news: str, to: Iterable[str]) -> None:
    """It names no procedure and no date of one: those stay behind the sign-in."""
    context = {"alert": alert, "news": news, "url": absolute_url(alert.get_absolute_url())}
    body = render_to_string("monitoring/alert_mail.txt", context)
    queue_mail(to, f"{heading}: alert {alert.pk}. {alert.title}", body, key=f"alert {alert.pk} {key}")


def _announce(alert: Alert, event: str, key: str) -> None:
    cited = {name: getattr(alert, f"{name}_id") for name in ("site", "version", "plan", "baseline")}
    data = {
        "alert": alert.pk,
        **{name: getattr(alert, name) for name in ("kind", "state", "outcome", "due_at")},
        **cited,
        "units": sorted({unit for unit in alert.alarms.values_list("unit", flat=True) if unit}),
        "url": absolute_url(alert.get_absolute_url()),
    }
    announce(f"alert.{event}", data, key=f"alert {alert.pk} {key}", site=alert.site_id)
