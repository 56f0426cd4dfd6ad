import shutil
import time
from contextlib import suppress
from pathlib import Path

from celery import shared_task
from django.conf import settings

from surveillance.intake import retention, scanning

ABANDONED_AFTER_S = 24 * 3600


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
    """Also removes the scratch copies of recordings that a killed process left behind."""
    retention.purge_expired()
    scratch = Path(str(settings.FILE_UPLOAD_TEMP_DIR))
    for path in (*scratch.glob("recording-*"), *scratch.glob("*.upload*")):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime > time.time() - ABANDONED_AFTER_S:
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
