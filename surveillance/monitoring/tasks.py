from celery import shared_task

from surveillance.monitoring import handling, updating, watches


@shared_task
def update_monitors() -> None:
    updating.catch_up()


@shared_task
def sweep() -> None:
    """Finds what a lost message or a dead worker left undone, and what the mere passing of time has brought."""
    handling.escalate_overdue()
    try:
        updating.catch_up()
    finally:
        watches.raise_silences()
