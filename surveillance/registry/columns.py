"""How deployments and states look in tables."""

from datetime import datetime

from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from surveillance.access.scopes import visible
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column
from surveillance.pages.values import Badge, moment, subtitled
from surveillance.registry.models import Deployment, Record, Room, Unit


def started(deployment: Deployment) -> Link:
    return Link(moment(deployment.started_at, deployment.room.site.zone), deployment.get_absolute_url())


def ended(deployment: Deployment) -> datetime | None:
    return deployment.ended_at and deployment.ended_at.astimezone(deployment.room.site.zone)


def version(deployment: Deployment) -> Link:
    return Link(deployment.version.name, deployment.version.get_absolute_url())


def placed(room: Room | None) -> str | None:
    """A room, with its site beneath."""
    return subtitled(Link(room.name, room.get_absolute_url()), room.site.name) if room else None


def state(record: Record) -> Badge:
    return Badge("Retired") if record.retired else Badge("Current", "good")


DEPLOYMENT_COLUMNS = [
    Column("Unit", "unit"),
    Column("Version", version),
    Column("Room", "room"),
    Column("Mode", "mode"),
    Column("From", started),
    Column("Until", ended),
]


def running(request: HttpRequest) -> QuerySet[Deployment]:
    return visible(Deployment.objects.at(timezone.now()).named(), request.user)


def with_running(units: QuerySet[Unit], request: HttpRequest) -> QuerySet[Unit]:
    """Gives each unit `running`: a list of its present deployment, or an empty one."""
    return units.prefetch_related(Prefetch("deployments", running(request), to_attr="running"))
