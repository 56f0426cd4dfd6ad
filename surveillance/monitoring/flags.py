"""Notices when the records no longer give what an alert was raised on. The alert stays, and says so."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from surveillance.intake.models import Procedure
from surveillance.monitoring import raising
from surveillance.monitoring.models import Alert, AlertProcedure, AlertState
from surveillance.plans import grounds
from surveillance.plans.flags import unlike_signed
from surveillance.plans.models import BaselineFlag
from surveillance.registry.signals import DeploymentChange


def follow_procedures(procedures: Sequence[Procedure], **kwargs: Any) -> None:
    for member, cause in grounds.changed(AlertProcedure.objects.filter(procedure__in=procedures)):
        raising.remark(member.alert, f"procedure {member.procedure_id}", cause, flag=True)


def follow_baseline(instance: BaselineFlag, raw: bool, **kwargs: Any) -> None:
    if not raw:
        for alert in Alert.objects.filter(alarms__baseline=instance.baseline_id).defer("chart", "evidence").distinct():
            cause = f"The records behind {instance.baseline} changed. {instance.cause}"
            raising.remark(alert, f"baseline {instance.baseline_id}", cause, flag=True)


def list_affected_alerts(change: DeploymentChange, **kwargs: Any) -> None:
    """Runs after intake has moved the procedures, which is what flags an alert."""
    moved = Counter(member.alert_id for member in grounds.moved_by(change, AlertProcedure.objects.all()))
    for alert in Alert.objects.filter(pk__in=moved).only("title"):
        change.flagged("Alerts", f"{alert}. {alert.title}", alert.get_absolute_url(), moved[alert.pk])


def check_signatures() -> Iterator[str]:
    return unlike_signed(Alert.objects.filter(state=AlertState.CLOSED).prefetch_related("members"))
