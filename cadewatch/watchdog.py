"""Ends a worker that sits idle while its queue holds messages, so that `serve` starts another.

A Celery worker can stop taking tasks for good, and say nothing, when Redis goes away just as it starts.
"""

import logging
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from celery import Celery
from celery.worker import state

log = logging.getLogger(__name__)

LOOK_EVERY_S = 30
LOOKS = 4


def has_messages(app: Celery, queues: Iterable[str]) -> bool:
    """False while the broker is away: another worker could do no better."""
    with suppress(Exception), app.connection_for_read() as broker:
        broker.ensure_connection(max_retries=0)
        declare = broker.default_channel.queue_declare  # type: ignore[attr-defined]  # The stubs leave it out.
        return any(declare(queue).message_count for queue in queues)
    return False


def wait_for_stall(work_waits: Callable[[], bool]) -> None:
    idle_looks, taken = 0, dict(state.total_count)
    while idle_looks < LOOKS:
        time.sleep(LOOK_EVERY_S)
        before, taken = taken, dict(state.total_count)
        idle_looks = idle_looks + 1 if taken == before and not state.active_requests and work_waits() else 0


def end_when_stalled(app: Celery) -> None:
    wait_for_stall(lambda: has_messages(app, app.amqp.queues.consume_from))
    log.error("This worker has stopped taking tasks, and ends.")
    os._exit(1)
