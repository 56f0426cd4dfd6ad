import time

from celery import shared_task

from surveillance.review import media
from surveillance.review.models import OPEN, Drawn

# New recordings share this queue, and get their turn between shifts.
SHIFT_S = 30


@shared_task
def cut_ahead(sample_id: int, after_id: int = 0) -> None:
    """Needs no sweep: whatever this does not reach is cut when a reviewer's screen asks for it."""
    stop = time.monotonic() + SHIFT_S
    for drawn in Drawn.objects.filter(sample=sample_id, sample__stage__in=OPEN, pk__gt=after_id).order_by("id"):
        media.prepare(drawn)
        if time.monotonic() > stop:
            cut_ahead.delay(sample_id, drawn.pk)
            return
