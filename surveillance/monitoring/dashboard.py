"""The answer to "does anything need me?", in a fixed number of queries."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import fmean
from typing import Any, Literal
from zoneinfo import ZoneInfo

from django.db.models import Count, Max, Q
from django.urls import reverse
from django.utils import timezone

from surveillance.access.scopes import visible
from surveillance.accounts.models import User
from surveillance.monitoring.models import Alarm, Alert, AlertState, Pending, Stage, Watch
from surveillance.pages.layout import Need, counted
from surveillance.pages.values import Badge
from surveillance.plans.baselines import baselines_in_force
from surveillance.plans.models import Plan
from surveillance.plans.plans import plans_in_force
from surveillance.registry.models import Deployment

LATEST = 10
BEHIND = timedelta(minutes=10)
# The plan's limits assume its workload, and false alarms grow in step with it.
OUTGROWN = 1.5
WATCHED = ("site", "unit", "stage", "detail", "baseline", "last_at", "no_data_at", "trend")
RUNNING = (
    *("room__site", "room__site__name", "room__site__time_zone", "room__name"),
    *("unit", "unit__product__name", "unit__serial_number", "version", "version__name"),
)
# The most pressing first.
STATES = {
    "alert": Badge("Alert", "bad"),
    "no_plan": Badge("Not watched: no plan", "bad"),
    "paused": Badge("Paused", "bad"),
    "no_data": Badge("No data", "warning"),
    "ready": Badge("Baseline to sign", "warning"),
    "flagged": Badge("Baseline flagged", "warning"),
    "unscored": Badge("Image quality not watched", "warning"),
    "collecting": Badge("No baseline yet"),
    "waiting": Badge("Awaiting new data"),
    "updating": Badge("Being worked out"),
    "watched": Badge("No alarm", "good"),
}
NEEDS: dict[str, tuple[Literal["warning", "bad"], str]] = {
    "paused": ("bad", "Paused until a new baseline is signed"),
    "ready": ("warning", "A baseline waits for a signature"),
    "flagged": ("warning", "The records behind a baseline have changed"),
    "unscored": ("warning", "Image quality is not watched until a new baseline is signed"),
}


@dataclass(frozen=True)
class UnitState:
    site: int
    site_name: str
    unit: int
    name: str
    room: str
    version: str
    state: str
    detail: str
    baseline: int | None
    last_at: datetime | None
    trend: list[float]
    alerts: list[int]

    @property
    def badge(self) -> Badge:
        return STATES[self.state]

    @property
    def url(self) -> str:
        return reverse("monitoring:unit", args=[self.site, self.unit])

    @property
    def latest_ratio(self) -> float | None:
        """The mean FPD of its latest procedures, over its baseline's."""
        return fmean(self.trend[-LATEST:]) if self.trend else None


def unit_states(user: User, deployments: Q | None = None) -> list[UnitState]:
    """Of the units in service, the most pressing first."""
    now = timezone.now()
    running = visible(Deployment.objects.at(now).filter(deployments or Q()), user)
    watches = {
        (w["site"], w["unit"]): w for w in Watch.objects.filter(unit__in=running.values("unit")).values(*WATCHED)
    }
    planned = set(Plan.objects.values_list("site", flat=True))
    in_force = {(site, unit): pk for pk, site, unit in baselines_in_force().values_list("pk", "site", "unit")}
    flagged = set(baselines_in_force().filter(flags__isnull=False).values_list("pk", flat=True))
    alerts: dict[tuple[int, int | None, int | None], set[int]] = defaultdict(set)
    live = Alarm.objects.filter(restart_after=None)
    for alert, site, unit, version in live.values_list("alert", "alert__site", "unit", "version"):
        alerts[site, unit, None if unit else version].add(alert)
    states = []
    for row in running.order_by("room__site__name", "room__name").values(*RUNNING):
        site, unit = row["room__site"], row["unit"]
        watch = watches.get((site, unit), {})
        # Until a worker has caught up with a signature, the watch would still ask for it.
        current = watch if watch.get("baseline") == in_force.get((site, unit)) else {}
        own = sorted(alerts[site, unit, None] | alerts[site, None, row["version"]])
        states.append(
            UnitState(
                site=site,
                site_name=row["room__site__name"],
                unit=unit,
                name=f"{row['unit__product__name']} {row['unit__serial_number']}",
                room=row["room__name"],
                version=row["version__name"],
                state="alert" if own else _state(current, flagged, now) if site in planned else "no_plan",
                detail=watch.get("detail", ""),
                baseline=watch.get("baseline"),
                last_at=watch.get("last_at") and watch["last_at"].astimezone(ZoneInfo(row["room__site__time_zone"])),
                trend=watch.get("trend", []),
                alerts=own,
            )
        )
    order = list(STATES)
    return sorted(states, key=lambda one: order.index(one.state))


def needs(user: User, units: list[UnitState]) -> list[Need]:
    """What waits for a person, the most pressing first."""
    found = [*_unplanned(units), *_alerts(user)]
    if Pending.objects.filter(noted_at__lt=timezone.now() - BEHIND).exists():
        text = "The monitors are behind, so what follows may be out of date. Ask an administrator to check the worker."
        found.insert(0, Need("bad", text, ""))
    for state, (tone, text) in NEEDS.items():
        if some := [one for one in units if one.state == state]:
            whom = some[0].name if len(some) == 1 else f"{len(some):,} units"
            url = some[0].url if len(some) == 1 else f"{reverse('monitoring:dashboard')}?state={state}"
            found.append(Need(tone, f"{text}: {whom}.", url))
    return found + _outgrown(user, units)


def _state(watch: dict[str, Any], flagged: set[int], now: datetime) -> str:
    if not watch:
        return "updating"
    if watch["stage"] in (Stage.PAUSED, Stage.READY):
        return str(watch["stage"])
    if watch["no_data_at"] < now:
        return "no_data"
    if watch["baseline"] in flagged:
        return "flagged"
    return "unscored" if watch["baseline"] and watch["detail"] else str(watch["stage"])


def _unplanned(units: list[UnitState]) -> list[Need]:
    sites = sorted({one.site_name for one in units if one.state == "no_plan"})
    if not sites:
        return []
    where = sites[0] if len(sites) == 1 else f"{len(sites):,} sites"
    text = f"Nothing is watched at {where}: no quality officer has signed a plan there."
    return [Need("bad", text, reverse("plans:plans"))]


def _alerts(user: User) -> list[Need]:
    kinds: dict[str, tuple[Q, Literal["warning", "bad"], str]] = {
        "overdue": (Q(due_at__lt=timezone.now()), "bad", "overdue"),
        "open": (Q(state=AlertState.OPEN), "bad", "waiting to be taken up"),
        "investigating": (Q(state=AlertState.INVESTIGATING), "warning", "under investigation"),
        "follow_up": (
            Q(state=AlertState.CLOSED, due_at__isnull=False),
            "warning",
            "closed, with a report or a check still to come",
        ),
    }
    found = visible(Alert, user).aggregate(
        **{key: Count("pk", filter=which) for key, (which, _, _) in kinds.items()},
        **{f"newest_{key}": Max("pk", filter=which) for key, (which, _, _) in kinds.items()},
    )

    def url(key: str) -> str:
        if found[key] == 1:
            return reverse("monitoring:alert", args=[found[f"newest_{key}"]])
        return f"{reverse('monitoring:alerts')}?show={key}"

    return [
        Need(tone, f"{counted(found[key], 'alert is', 'alerts are')} {words}.", url(key))
        for key, (_, tone, words) in kinds.items()
        if found[key]
    ]


def _outgrown(user: User, units: list[UnitState]) -> list[Need]:
    in_service = Counter(one.site for one in units)
    return [
        Need(
            "warning",
            f"{name} has {in_service[site]} units in service, and its plan budgets false alarms for {planned}.",
            reverse("plans:plan", args=[pk]),
        )
        for pk, site, name, planned in visible(plans_in_force(), user).values_list("pk", "site", "site__name", "units")
        if in_service[site] >= OUTGROWN * planned
    ]
