from celery import shared_task

from audit.checkpoints import keep_head


@shared_task
def keep_checkpoint() -> None:
    keep_head()
