from celery import shared_task

from surveillance.intake import retention, scanning


@shared_task
def scan_due_sources() -> None:
    for pk in scanning.due_sources().values_list("pk", flat=True):
        scan_if_due.apply_async((pk,), expires=120)


@shared_task
def scan_if_due(source_id: int) -> None:
    if source := scanning.due_sources().filter(pk=source_id).first():
        scanning.scan_source(source)


@shared_task
def purge_videos() -> None:
    retention.purge_expired()
