"""What is due on an alert, and when. Reports and checks of effect can fall due after it is closed."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from surveillance.monitoring.models import Alert, AlertState


class Duty(NamedTuple):
    due_at: datetime
    what: str


def duties_of(alert: Alert) -> list[Duty]:
    """The most pressing first."""
    return sorted(_duties(alert))


def reckon(alert: Alert) -> None:
    """Keep the most pressing duty on the alert, for lists and the sweep."""
    alert.due_at, alert.duty = next(iter(duties_of(alert)), (None, ""))
    alert.save(update_fields=["due_at", "duty"])


def _duties(alert: Alert) -> Iterator[Duty]:
    def after(days: int) -> datetime:
        return alert.raised_at + timedelta(days=days)

    def end_of(day: date) -> datetime:
        return datetime.combine(day, time(23, 59), alert.site.zone)

    plan, decision = alert.plan, alert.decisions.first()
    if alert.state == AlertState.OPEN:
        yield Duty(after(plan.respond_days), "Take it up")
    if decision is None:
        yield Duty(after(plan.decide_days), "Decide on reportability")
    elif decision.due_on and not decision.reported_on:
        yield Duty(end_of(decision.due_on), "Send the report")
    for number, action in enumerate(alert.actions.all(), 1):
        if not action.done_at:
            yield Duty(end_of(action.due_on), f"Carry out action {number}")
        elif not action.checked_at:
            yield Duty(end_of(action.check_on), f"Check the effect of action {number}")
    if alert.state != AlertState.CLOSED:
        yield Duty(after(plan.close_days), "Close it")
