"""The use cases that change which unit ran what, where and when.

Times without an offset are on the clock of the room's site. Each returns the change, with what it affected.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils import timezone

from audit import trail
from audit.context import because
from surveillance.pages.values import moment
from surveillance.registry.models import Deployment, Room, SoftwareVersion, Unit
from surveillance.registry.records import refuse_retired
from surveillance.registry.signals import DeploymentChange, Window, deployments_changed

if TYPE_CHECKING:
    from surveillance.accounts.models import User

FOR_EVER = datetime.max.replace(tzinfo=UTC)
YEARS = range(2000, 2200)


def deploy(
    unit: Unit,
    version: SoftwareVersion,
    room: Room,
    started_at: datetime,
    ended_at: datetime | None = None,
    *,
    mode: str = "",
    change_control_reference: str = "",
    reason: str = "",
) -> DeploymentChange:
    """Put a unit into service."""
    deployment = Deployment(unit=unit, version=version, room=room, mode=mode)
    deployment.change_control_reference = change_control_reference
    deployment.started_at, deployment.ended_at = as_moment(room, started_at), ended_at and as_moment(room, ended_at)
    with _changing(reason) as change:
        _write(change, deployment, "deployed")
    return change


def record_upgrade(
    units: Iterable[Unit], version: SoftwareVersion, at: datetime, *, mode: str = "", **notes: str
) -> DeploymentChange:
    """An empty `mode` keeps each unit's own. `notes` are `change_control_reference` and `reason`."""
    return _succeed(units, at, "upgraded", lambda now: {"version": version, "mode": mode or now.mode}, **notes)


def roll_back(units: Iterable[Unit], at: datetime, **notes: str) -> DeploymentChange:
    """Return each unit to the version, and the mode, that it ran before its present one."""

    def earlier(now: Deployment) -> dict[str, Any]:
        before = now.unit.deployments.filter(started_at__lt=now.started_at).exclude(version=now.version).first()
        if before is None:
            raise ValidationError(f"{now.unit} has run no version before {now.version.name}.")
        return {"version": before.version, "mode": before.mode}

    return _succeed(units, at, "rolled back", earlier, **notes)


def move(rooms: dict[Unit, Room], at: datetime, **notes: str) -> DeploymentChange:
    """Move each unit to its new room. They all leave before any arrives, so two can swap."""
    return _succeed(rooms, at, "moved", lambda now: {"room": rooms[now.unit]}, **notes)


def take_out_of_service(units: Iterable[Unit], at: datetime, *, reason: str = "") -> DeploymentChange:
    with _changing(reason) as change:
        for unit in units:
            running, ended_at = _running(unit, at)
            running.ended_at = ended_at
            _write(change, running, "taken out of service")
    return change


def correct(deployment: Deployment, reason: str, **values: Any) -> DeploymentChange:
    """Put right a deployment's dates, version, room, mode or reference.

    A date that it shares with the unit's previous or next deployment is one event, so it moves for both.
    """
    with _changing(_required(reason)) as change:
        old = Deployment.objects.get(pk=deployment.pk)
        new = copy(old)
        for name, value in values.items():
            setattr(new, name, value)
        new.started_at, new.ended_at = (
            as_moment(new.room, new.started_at),
            new.ended_at and as_moment(new.room, new.ended_at),
        )
        writes = [new]
        # Whichever gives up time is written first, so that no step overlaps.
        if previous := old.unit.deployments.filter(ended_at=old.started_at).first():
            previous.ended_at = new.started_at
            writes.insert(0 if new.started_at < old.started_at else len(writes), previous)
        if (
            new.ended_at
            and old.ended_at
            and (following := old.unit.deployments.filter(started_at=old.ended_at).first())
        ):
            following.started_at = new.ended_at
            writes.insert(0 if new.ended_at > old.ended_at else len(writes), following)
        for corrected in writes:
            _write(change, corrected, "corrected")
    return change


def _required(reason: str) -> str:
    if not reason.strip():
        raise ValidationError({"reason": "Say why the record was wrong."})
    return reason


def within_sites(user: "User", use_case: Callable[[], DeploymentChange]) -> DeploymentChange:
    """Run a use case, and undo it if it touched a deployment at a site that the user may not see."""
    with trail.transaction():
        change = use_case()
        if not user.all_sites and any(each.room.site_id not in user.site_ids for each in change.deployments):
            raise ValidationError("That would change a deployment at another site. Ask an administrator of both.")
    return change


def _succeed(
    units: Iterable[Unit],
    at: datetime,
    action: str,
    differences: Callable[[Deployment], dict[str, Any]],
    *,
    change_control_reference: str = "",
    reason: str = "",
) -> DeploymentChange:
    """End each unit's running deployment, and follow it with one that differs."""
    with _changing(reason) as change:
        successors = []
        for unit in units:
            running, boundary = _running(unit, at)
            kept = {"version": running.version, "room": running.room, "mode": running.mode}
            if (values := kept | differences(running)) == kept:
                raise ValidationError(f"Nothing would change: at that time it was already {running}.")
            successor = Deployment(unit=unit, started_at=boundary, ended_at=running.ended_at, **values)
            successor.change_control_reference = change_control_reference
            successors += [(successor, action), *((later, "corrected") for later in _carry_forward(running, values))]
            running.ended_at = boundary
            _write(change, running, "ended")
        for deployment, what in successors:
            _write(change, deployment, what)
    return change


def _carry_forward(running: Deployment, values: dict[str, Any]) -> Iterator[Deployment]:
    """An upgrade that is recorded late also holds after the moves recorded before it, and the other way round."""
    inherited = {name: getattr(running, name) for name in values if getattr(running, name) != values[name]}
    end = running.ended_at
    while end and (later := running.unit.deployments.filter(started_at=end).first()):
        inherited = {name: old for name, old in inherited.items() if getattr(later, name) == old}
        if not inherited:
            return
        for name in inherited:
            setattr(later, name, values[name])
        yield later
        end = later.ended_at


def _running(unit: Unit, at: datetime) -> tuple[Deployment, datetime]:
    """The unit's deployment at a time, and that time as a moment."""
    for deployment in unit.deployments.named():
        local = at if at.tzinfo else at.replace(tzinfo=deployment.room.site.zone)
        if deployment.started_at == local:
            raise ValidationError(f"{deployment} began at that very time. Correct that deployment instead.")
        if deployment.started_at < local < (deployment.ended_at or FOR_EVER):
            return deployment, as_moment(deployment.room, at)
    raise ValidationError(f"{unit} was not in service at {at:%Y-%m-%d %H:%M}.")


def as_moment(room: Room, at: datetime) -> datetime:
    if at.year not in YEARS:
        raise ValidationError(f"The year {at.year} cannot be right.")
    return room.site.localize(at).astimezone(UTC)


@contextmanager
def _changing(reason: str) -> Iterator[DeploymentChange]:
    change = DeploymentChange(reason)
    with trail.transaction(), because(reason):
        yield change
        if change.windows:
            deployments_changed.send(Deployment, change=change)


def _write(change: DeploymentChange, deployment: Deployment, action: str) -> None:
    _check(deployment)
    old = Deployment.objects.filter(pk=deployment.pk).first()
    trail.save(deployment, action)
    change.deployments.append(deployment)
    if windows := _windows(old, deployment):
        change.windows += windows
        change.unit_ids.add(deployment.unit_id)
        change.version_ids |= {deployment.version_id, (old or deployment).version_id}


def _check(deployment: Deployment) -> None:
    if deployment.ended_at and deployment.ended_at <= deployment.started_at:
        raise ValidationError(f"{deployment} would have to end before it starts.")
    deployment.clean_fields()
    if (deployment.ended_at or FOR_EVER) > timezone.now():
        unit, room = deployment.unit, deployment.room
        refuse_retired(unit, unit.product, unit.product.vendor, deployment.version, room, room.site)
    if deployment.version.product_id != deployment.unit.product_id:
        raise ValidationError(f"{deployment.version} is not a version for {deployment.unit}.")
    rivals = Deployment.objects.filter(Q(unit=deployment.unit) | Q(room=deployment.room)).exclude(pk=deployment.pk)
    if rival := rivals.overlapping(deployment.started_at, deployment.ended_at).first():
        since = moment(rival.started_at, rival.room.site.zone)
        # The unit's other deployment can be at a site that the user may not see.
        what = rival if rival.room_id == deployment.room_id else f"another deployment of {rival.unit}"
        raise ValidationError(
            f"That overlaps {what}, from {since}. A room holds one unit at a time, and a unit is in one room."
        )


def _windows(old: Deployment | None, new: Deployment) -> list[Window]:
    """The times and rooms that one covers and the other does not, or covers with another version or mode."""
    if old is None:
        return [Window(new.room_id, new.started_at, new.ended_at)]
    old_end, new_end = old.ended_at or FOR_EVER, new.ended_at or FOR_EVER
    same_set_up = (old.room_id, old.version_id, old.mode) == (new.room_id, new.version_id, new.mode)
    if not same_set_up or old_end <= new.started_at or new_end <= old.started_at:
        return [Window(each.room_id, each.started_at, each.ended_at) for each in (old, new)]
    edges = (sorted((old.started_at, new.started_at)), sorted((old_end, new_end)))
    return [Window(new.room_id, start, None if end == FOR_EVER else end) for start, end in edges if start != end]
