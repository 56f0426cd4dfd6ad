"""Lets workers compute without the writer's lock, and yet never store what another has since made stale."""

from collections.abc import Callable

from django.db.models import F

from audit import trail
from surveillance.monitoring.models import Revision

Write = Callable[[], None]


def apply(site_id: int, prepare: Callable[[], Write]) -> None:
    """`prepare` reads and computes, and gives what writes. It runs again if the site's monitors changed meanwhile."""
    while True:
        seen = Revision.objects.get_or_create(site_id=site_id)[0].number
        write = prepare()
        with trail.transaction():
            if Revision.objects.filter(site=site_id, number=seen).update(number=seen + 1):
                write()
                return


def advance(site_id: int) -> None:
    Revision.objects.filter(site=site_id).update(number=F("number") + 1)
