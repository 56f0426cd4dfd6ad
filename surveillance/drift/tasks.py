import logging

from celery import shared_task

from surveillance.drift import decisions, upgrades
from surveillance.drift.models import Upgrade

logger = logging.getLogger(__name__)


@shared_task
def review_upgrades() -> None:
    for pk in list(Upgrade.objects.filter(stale=True).values_list("pk", flat=True)):
        try:
            decisions.review(pk)
        except Exception:
            logger.exception("Upgrade %s could not be reviewed, and waits for the next sweep.", pk)


@shared_task
def sweep() -> None:
    upgrades.open_missing()
    review_upgrades()


@shared_task
def work_out(key: str) -> None:
    from surveillance.drift import answers

    answers.work_out(key)
