"""Turns alarms into alerts, one for one ongoing shift. Call these inside `trail.transaction()`."""

from audit import trail
from surveillance.monitoring import duties, notices
from surveillance.monitoring.models import Alarm, Alert, Kind, Note
from surveillance.monitoring.subjects import Subject


def sound(site_id: int, alarm: Alarm) -> None:
    """Does nothing while the same check on the same subject has an alert that is not closed."""
    if Subject(site_id, alarm.unit_id, None if alarm.unit_id else alarm.version_id).live_alarm(alarm.kind):
        return
    if alert := _same_shift(site_id, alarm):
        _join(alert, alarm)
        return
    alert = Alert(site_id=site_id, kind=alarm.kind, version=alarm.version, plan=alarm.plan, baseline=alarm.baseline)
    alert.title, alert.summary, alert.began_at = str(alarm), alarm.finding, alarm.began_at
    trail.save(alert, "raised")
    alarm.alert = alert
    trail.save(alarm)
    duties.reckon(alert)
    notices.raised(alert)


def remark(alert: Alert, key: str, text: str, *, flag: bool = False) -> bool:
    """The monitors' own note, once for each `key`. Whether it is new."""
    if alert.notes.filter(key=key).exists():
        return False
    trail.save(Note(alert=alert, author="cadewatch", key=key, text=text, flag=flag), "flagged" if flag else "noted")
    alert.refresh_from_db()
    if flag and not alert.flagged:
        alert.flagged = True
        trail.save(alert, "flagged")
        notices.flagged(alert)
    return True


def _same_shift(site_id: int, alarm: Alarm) -> Alert | None:
    """A rise or a fall belongs to an open alert about the unit that set it off, or else about its version."""
    live = Alarm.objects.filter(alert__site=site_id, restart_after=None)
    unit_id = alarm.baseline.unit_id if alarm.baseline else 0
    # A unit that draws nothing shows both a fall and a run of zeros, in either order.
    if alarm.kind == Kind.ZEROS:
        on_others = live.filter(unit__isnull=False).exclude(unit=unit_id).values("alert")
        found = live.filter(kind=Kind.FALL, baseline__unit=unit_id).exclude(alert__in=on_others).first()
    elif alarm.kind in (Kind.RISE, Kind.FALL):
        kinds = [Kind.FALL, Kind.ZEROS] if alarm.kind == Kind.FALL else [Kind.RISE]
        found = live.filter(kind__in=kinds, unit=unit_id).first()
        found = found or live.filter(kind=alarm.kind, alert__kind=alarm.kind, version=alarm.version_id).first()
    else:
        return None
    return found.alert if found else None


def _join(alert: Alert, alarm: Alarm) -> None:
    units = {unit for unit in alert.alarms.values_list("unit", flat=True) if unit}
    alarm.alert = alert
    trail.save(alarm, "joined")
    if alarm.kind == Kind.ZEROS:
        alert.kind, alert.title = alarm.kind, str(alarm)
        trail.save(alert, "turned out to be zeros")
        notices.widened(alert, alarm, "The unit now draws no box at all.")
    elif alarm.unit_id and alarm.unit_id not in units and units:
        alert.title = f"{alert.get_kind_display()}: {alarm.version}, on {len(units) + 1} units"
        trail.save(alert, "widened")
        notices.widened(alert, alarm, f"The same change now shows on {alarm.unit} too.")
