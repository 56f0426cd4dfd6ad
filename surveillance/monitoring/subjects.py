from dataclasses import dataclass
from datetime import UTC, datetime

from django.db.models import QuerySet

from surveillance.intake.models import Procedure
from surveillance.monitoring.models import Alarm, Kind

EVER = datetime(1900, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Subject:
    """What is watched at a site: a unit, or else a version across its units."""

    site_id: int
    unit_id: int | None = None
    version_id: int | None = None

    @classmethod
    def of(cls, alarm: Alarm) -> "Subject":
        return cls(alarm.alert.site_id, alarm.unit_id, None if alarm.unit_id else alarm.version_id)

    def lookups(self, to_procedure: str = "") -> dict[str, int | None]:
        """Filters for its procedures, from a model that reaches them through `to_procedure`."""
        ran = f"deployment__{'unit' if self.unit_id else 'version'}"
        return {f"{to_procedure}room__site": self.site_id, to_procedure + ran: self.unit_id or self.version_id}

    def procedures(self) -> QuerySet[Procedure]:
        return Procedure.objects.filter(**self.lookups())

    def alarms(self, kind: Kind | str) -> QuerySet[Alarm]:
        alarms = Alarm.objects.filter(alert__site=self.site_id, kind=kind, unit=self.unit_id)
        return alarms if self.unit_id else alarms.filter(version=self.version_id)

    def live_alarm(self, kind: Kind | str) -> Alarm | None:
        return self.alarms(kind).filter(restart_after=None).select_related("alert").first()

    def restarts(self, kind: Kind | str) -> list[datetime]:
        """In order: the times after which a check began afresh, because its alert was closed."""
        times = self.alarms(kind).values_list("restart_after", flat=True)
        return sorted(time for time in times if time)

    def last_restart(self, kind: Kind | str) -> datetime:
        return max(self.restarts(kind), default=EVER)
