import os
from uuid import uuid4

import pytest
from celery import Celery
from celery.worker import state

from cadewatch import watchdog


def test_a_stall_is_idleness_beside_waiting_work_for_several_looks_in_a_row(monkeypatch):
    looks = ["idle"] * 3 + ["took one"] + ["idle"] * 3 + ["busy"] * 5 + ["no work"] * 5 + ["idle"] * 4 + ["left over"]
    now = []

    def pass_time(_):
        now[:] = [looks.pop(0)]
        monkeypatch.setattr(state, "active_requests", {"task"} if now == ["busy"] else set())
        state.total_count["task"] += now == ["took one"]

    monkeypatch.setattr(state, "total_count", state.total_count.__class__(task=0))
    monkeypatch.setattr(watchdog.time, "sleep", pass_time)
    watchdog.wait_for_stall(lambda: now != ["no work"])
    assert looks == ["left over"]


@pytest.mark.database
@pytest.mark.skipif("TEST_BROKER_URL" not in os.environ, reason="needs Redis: see .ci/with-servers")
def test_waiting_messages_are_seen_and_left(monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", f"{os.environ['TEST_BROKER_URL']}/15")
    app, empty, full = Celery(set_as_current=False, fixups=[]), uuid4().hex, uuid4().hex
    with app.connection_for_write() as broker:
        broker.SimpleQueue(full).put("a task")
    assert [watchdog.has_messages(app, queues) for queues in ([empty], [empty, full], [full])] == [False, True, True]
