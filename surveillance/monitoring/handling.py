"""The use cases of an alert: open, then investigating, then closed."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Any

import numpy as np
from django.core.exceptions import ValidationError
from django.db.models import Max
from django.utils import timezone

from audit import signatures, trail
from audit.context import current_actor
from surveillance.access.rules import MANAGERS, OFFICERS, Role
from surveillance.accounts.models import User
from surveillance.intake.retention import release_hold
from surveillance.monitoring import duties, notices, pending, raising, revisions
from surveillance.monitoring.models import Action, Alarm, Alert, AlertState, Deadline, Decision, Note
from surveillance.monitoring.subjects import Subject
from surveillance.pages.values import moment

MEANING = "I have investigated this alert, and approve its closing for the reason given."
REMIND_EVERY = timedelta(days=7)
FURTHEST_AHEAD = timedelta(days=5 * 366)


def take_up(alert: Alert, owner: User) -> None:
    """Start the investigation, or hand it to another officer."""
    with _handling(alert):
        _refuse_closed(alert)
        _require_responsible(alert, owner, OFFICERS, "a quality officer")
        started = alert.state == AlertState.OPEN
        alert.state, alert.owner = AlertState.INVESTIGATING, owner
        trail.save(alert, "taken up" if started else "handed over")
        notices.taken_up(alert)
        if owner.pk != current_actor().user_id:
            notices.assigned(alert, owner, "The investigation", f"owner {timezone.now().isoformat()}")


def add_note(alert: Alert, author: User, text: str) -> Note:
    note = Note(alert=alert, author=str(author), text=text.strip())
    note.full_clean()
    trail.save(note, "noted")
    return note


def add_action(alert: Alert, **values: Any) -> Action:
    """Also after closing, since an action that did not work calls for another."""
    with _handling(alert):
        _refuse_open(alert)
        action = Action(alert=alert, **values)
        action.full_clean()
        _require_responsible(alert, action.owner, MANAGERS, "a quality officer or an administrator")
        _require_between(action, "due_on", _day_of(alert), _today(alert) + FURTHEST_AHEAD)
        _require_between(action, "check_on", action.due_on, _today(alert) + FURTHEST_AHEAD)
        trail.save(action, "planned")
        if action.owner_id != current_actor().user_id:
            notices.assigned(
                alert, action.owner, f"A corrective action, due by {action.due_on},", f"action {action.pk}"
            )
    return action


def complete_action(action: Action, result: str) -> None:
    with _handling(action.alert):
        action.refresh_from_db()
        if action.done_at:
            raise ValidationError("This action is already done.")
        action.done_at, action.result = timezone.now(), _required(result, "result")
        action.full_clean()
        trail.save(action, "done")


def check_action(action: Action, effective: bool, check_result: str) -> None:
    with _handling(action.alert):
        action.refresh_from_db()
        if action.checked_at or not action.done_at:
            raise ValidationError("An action's effect is checked once, after the action is done.")
        action.checked_at, action.effective = timezone.now(), effective
        action.check_result = _required(check_result, "check_result")
        action.full_clean()
        trail.save(action, "found effective" if effective else "found not effective")


def decide(alert: Alert, officer: User, **values: Any) -> Decision:
    """Record whether it is reportable. A change of mind, or the sending of the report, is a further decision."""
    with _handling(alert):
        _refuse_open(alert)
        decision = Decision(alert=alert, decided_by=str(officer), **values)
        decision.full_clean()
        _require_between(decision, "aware_on", _day_of(alert) - FURTHEST_AHEAD, _today(alert))
        if not decision.reportable and (decision.deadline or decision.reported_on):
            raise ValidationError("A deadline and a date of reporting belong only to what is reportable.")
        if decision.reportable and not decision.deadline:
            raise ValidationError({"deadline": "Choose the deadline that applies."})
        if decision.reported_on:
            _require_between(decision, "reported_on", decision.aware_on, _today(alert))
        decision.due_on = due_date(decision.aware_on, Deadline(decision.deadline)) if decision.reportable else None
        trail.save(decision, "decided", reason=decision.rationale)
    return decision


def due_date(aware_on: date, deadline: Deadline) -> date:
    days, unit = deadline.value.split("_", 1)
    if unit == "days":
        return aware_on + timedelta(days=int(days))
    return date.fromisoformat(str(np.busday_offset(aware_on, int(days), roll="backward")))


def obstacles_to_closing(alert: Alert) -> list[str]:
    obstacles = {
        "It is already closed.": alert.state == AlertState.CLOSED,
        "Take it up first.": alert.state == AlertState.OPEN,
        "Record whether it is reportable.": not alert.decisions.exists(),
        "Finish its corrective actions.": alert.actions.filter(done_at=None).exists(),
    }
    return [text for text, applies in obstacles.items() if applies]


def close_alert(
    signer: signatures.Signer, alert: Alert, outcome: str, closing_reason: str, sha256: str | None = None
) -> None:
    """Its checks start afresh with the procedures that follow those now on record, and its videos are released.

    `sha256` is the alert's as the signer was shown it, where that was earlier.
    """
    with _handling(alert):
        if obstacles := obstacles_to_closing(alert):
            raise ValidationError(obstacles)
        if sha256 not in (None, alert.sha256):
            raise ValidationError("The alert has changed since you saw it. Read it again before you sign.")
        alert.state, alert.closed_at = AlertState.CLOSED, timezone.now()
        alert.outcome, alert.closing_reason = _required(outcome, "outcome"), _required(closing_reason, "closing_reason")
        alert.full_clean()
        trail.save(alert, "closed", reason=alert.closing_reason)
        signatures.sign(signer, alert, MEANING, alert.signed_content)
        for alarm in alert.alarms.all():
            _restart(alarm)
        for member in alert.members.select_related("hold"):
            if member.hold:
                release_hold(member.hold, f"{alert} is closed")
        revisions.advance(alert.site_id)
        duties.reckon(alert)
        notices.closed(alert)


def escalate_overdue() -> None:
    """Each overdue duty goes to the site's officers and administrators, and again every week."""
    now = timezone.now()
    for alert in Alert.objects.filter(due_at__lt=now).defer("chart").select_related("site", "plan"):
        for due_at, what in duties.duties_of(alert):
            key = f"overdue {what} {due_at:%Y-%m-%d} {(now - due_at) // REMIND_EVERY}"
            if due_at < now and not alert.notes.filter(key=key).exists():
                news = f"“{what}” was due by {moment(due_at, alert.site.zone)}."
                with trail.transaction():
                    if raising.remark(alert, key, f"{news} The site's officers and administrators were told."):
                        notices.overdue(alert, key, news)


@contextmanager
def _handling(alert: Alert) -> Iterator[None]:
    with trail.transaction():
        alert.refresh_from_db()
        yield
        duties.reckon(alert)


def _restart(alarm: Alarm) -> None:
    subject = Subject.of(alarm)
    on_record = subject.procedures().filter(started_at__lte=timezone.now())
    latest = (on_record.filter(exclusion="") if alarm.stream_id else on_record).aggregate(at=Max("started_at"))["at"]
    alarm.restart_after = max(latest or alarm.at, alarm.at)
    trail.save(alarm, "restarted")
    if unit_id := alarm.unit_id or (alarm.baseline and alarm.baseline.unit_id):
        pending.note_units([(subject.site_id, unit_id)])


def _refuse_closed(alert: Alert) -> None:
    if alert.state == AlertState.CLOSED:
        raise ValidationError(f"{alert} is closed.")


def _refuse_open(alert: Alert) -> None:
    if alert.state == AlertState.OPEN:
        raise ValidationError(f"Take up {str(alert).lower()} first, so that it has an owner.")


def _require_responsible(alert: Alert, owner: User, roles: frozenset[Role], who: str) -> None:
    if not User.objects.responsible_for(alert.site_id, roles).filter(pk=owner.pk).exists():
        raise ValidationError({"owner": f"Choose {who} of {alert.site}."})


def _require_between(record: Action | Decision, field: str, first: date, last: date) -> None:
    if not first <= getattr(record, field) <= last:
        raise ValidationError({field: f"Give a day from {first} to {last}."})


def _required(text: str, field: str) -> str:
    if not text.strip():
        raise ValidationError({field: "This field is required."})
    return text.strip()


def _day_of(alert: Alert) -> date:
    return alert.raised_at.astimezone(alert.site.zone).date()


def _today(alert: Alert) -> date:
    return timezone.localdate(timezone=alert.site.zone)
