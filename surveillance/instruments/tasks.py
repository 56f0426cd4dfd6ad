from celery import shared_task

from surveillance.analyses import running
from surveillance.instruments import trials


@shared_task
def analyze_waiting() -> None:
    """One recording a task, and none while a new recording waits: the sweep takes the trial up again."""
    if not running.due_jobs().filter(analysis=None).exists() and trials.run_next():
        analyze_waiting.delay()


@shared_task
def sweep() -> None:
    if trials.due_cases().exists():
        analyze_waiting.apply_async(expires=600)
