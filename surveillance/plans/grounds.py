"""What a baseline or an alert rests on in each procedure, and how that has changed since."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeVar

from django.db.models import QuerySet

from audit.context import current_reason
from surveillance.analyses.models import Tally
from surveillance.intake.models import Exclusion
from surveillance.plans.models import Member
from surveillance.registry.signals import DeploymentChange

M = TypeVar("M", bound=Member)
Grounds = dict[str, Any]
LOOKUPS = {
    "exclusion": "procedure__exclusion",
    "unit": "procedure__deployment__unit",
    "version": "procedure__deployment__version",
    "started": "procedure__started_at",
    "frames": "frames",
    "flagged_frames": "flagged_frames",
}
CHANGES = {
    "unit": "now belongs to another unit",
    "version": "now belongs to another version",
    "started": "now has another time",
    "frames": "now has other counts",
    "flagged_frames": "now has other counts",
}


def grounds_of(procedure_ids: Iterable[int], span: str, instrument_id: int) -> dict[int, Grounds]:
    """By procedure, for those that have such counts."""
    tallies = Tally.objects.filter(procedure__in=list(procedure_ids), span=span, instrument=instrument_id)
    rows = tallies.values_list("procedure", *LOOKUPS.values())
    found = {pk: dict(zip(LOOKUPS, values, strict=True)) for pk, *values in rows}
    return {pk: one | {"started": one["started"] and one["started"].isoformat()} for pk, one in found.items()}


def changed(members: QuerySet[M]) -> list[tuple[M, str]]:
    """Those whose procedure is no longer as it was, each with a sentence."""
    alike = defaultdict(list)
    for member in members:
        alike[member.span, member.instrument_id].append(member)
    found = []
    reason = f" Reason: {current_reason()}" if current_reason() else ""
    for (span, instrument_id), group in alike.items():
        now = grounds_of((member.procedure_id for member in group), span, instrument_id)
        for member in group:
            if difference := _difference(member.grounds, now.get(member.procedure_id)):
                found.append((member, f"Procedure {member.procedure_id} {difference}.{reason}"))
    return found


def moved_by(change: DeploymentChange, members: QuerySet[M]) -> list[M]:
    """The changed members in the rooms and times that a change of deployments touched."""
    return [member for member, _ in changed(members.filter(change.covers("procedure__")))]


def _difference(then: Grounds, now: Grounds | None) -> str:
    if now is None:
        return "no longer has these counts"
    if now["exclusion"] != then["exclusion"]:
        return f"no longer counts ({Exclusion(now['exclusion']).label.lower()})" if now["exclusion"] else "now counts"
    return next((words for name, words in CHANGES.items() if now[name] != then[name]), "")
