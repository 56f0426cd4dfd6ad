from celery import shared_task

from surveillance.analyses import excerpts, running

# Short enough for a worker to stop when asked, and for the queue's other tasks to get their turn.
SHIFT_S = 120


@shared_task
def analyze_waiting() -> None:
    if running.run_pending(for_s=SHIFT_S) and running.due_jobs().exists():
        analyze_waiting.delay()


@shared_task
def sweep() -> None:
    """Wakes a worker for whatever a lost message or a dead worker left undone, and finishes erasures."""
    running.queue_reanalyses()
    if running.due_jobs().exists():
        analyze_waiting.apply_async(expires=600)
    excerpts.finish_erasures()
