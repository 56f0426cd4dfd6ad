"""The faults. Each does its harm around a `yield`, where the installation is given work."""

import os
import shutil
import sqlite3
import time
from contextlib import closing, contextmanager, suppress

import psutil
import redis

from benchmarks.faults.rig import Rig

OUTAGE_S = 4


def _kill(rig: Rig, word: str, which: slice = slice(None)) -> None:
    for process in rig.wait(lambda: rig.processes(word)[which], 60, f"a process of {word} to kill"):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _while_analysing(rig: Rig) -> None:
    from surveillance.analyses.models import Job, JobState

    running = Job.objects.filter(state=JobState.RUNNING)
    before = list(running.values_list("pk", flat=True))
    rig.mid_analysis += bool(rig.wait(running.exclude(pk__in=before).exists, 30))


def kill_an_analysis_worker(rig):
    yield
    _while_analysing(rig)
    _kill(rig, "-Q analyses")


def kill_a_workers_children(rig):
    yield
    _while_analysing(rig)
    _kill(rig, "-Q analyses", slice(1, None))


def kill_the_intake_worker(rig):
    yield
    rig.wait(lambda: list(rig.installation.home.glob("tmp/recording-*")), 5)
    _kill(rig, "-Q intake")


def kill_the_mail_and_alert_worker(rig):
    yield
    _while_analysing(rig)
    _kill(rig, "-Q default")


def kill_the_scheduler(rig):
    _kill(rig, " beat")
    yield


def kill_the_web_server(rig):
    yield
    time.sleep(0.3)  # An upload or a report is on its way.
    _kill(rig, "gunicorn")


def kill_everything(rig):
    yield
    _while_analysing(rig)
    for process in [psutil.Process(rig.server.pid), *rig.processes("")]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    rig.server.wait()
    time.sleep(1)
    rig.serve()


def fill_the_disk(rig):
    yield
    _while_analysing(rig)
    with (rig.disk / "filler").open("wb") as filler:
        for _ in range(OUTAGE_S * 20):  # Whatever is freed meanwhile is taken too.
            with suppress(OSError):
                os.posix_fallocate(filler.fileno(), os.fstat(filler.fileno()).st_size, shutil.disk_usage(rig.disk).free)
            time.sleep(0.05)
    (rig.disk / "filler").unlink()


def stop_the_mail_server(rig):
    from surveillance.outbox.mail import queue_mail

    rig.mail.stop()
    queue_mail(["officer@example.org"], f"Queued in an outage, at {time.time()}", "")
    yield
    time.sleep(OUTAGE_S)
    rig.start_mail()


def deliver_every_task_twice(rig):
    from django.conf import settings

    from cadewatch.celery import app

    yield
    names = [entry["task"] for entry in settings.CELERY_BEAT_SCHEDULE.values()]
    for name in [*names, "surveillance.analyses.tasks.analyze_waiting"]:
        app.send_task(name), app.send_task(name)
    for _ in range(2):
        app.send_task("surveillance.intake.tasks.scan_if_due", [1])


def start_another_scheduler(rig):
    """It stays, until the next one replaces it."""
    if rig.second_scheduler:
        rig.second_scheduler.terminate()
    rig.second_scheduler = rig.start("scheduler")
    yield


def flush_the_broker(rig):
    yield
    if rig.embedded:
        with closing(sqlite3.connect(rig.installation.home / "broker.sqlite3", timeout=60)) as broker, broker:
            broker.execute("DELETE FROM kombu_message")
    else:
        redis.Redis("127.0.0.1", rig.broker.port).flushall()


def restart_redis(rig):
    rig.broker.stop()
    yield
    time.sleep(OUTAGE_S)
    rig.broker.start()


def restart_postgresql(rig):
    yield
    _while_analysing(rig)
    rig.database.stop()
    time.sleep(OUTAGE_S)
    rig.database.start()


def faults_for(embedded: bool) -> list:
    everywhere = [
        kill_an_analysis_worker,
        start_another_scheduler,
        kill_the_web_server,
        fill_the_disk,
        kill_the_intake_worker,
        stop_the_mail_server,
        deliver_every_task_twice,
        kill_the_scheduler,
        kill_a_workers_children,
        flush_the_broker,
        kill_the_mail_and_alert_worker,
        kill_everything,
    ]
    return list(map(contextmanager, everywhere if embedded else [restart_redis, restart_postgresql, *everywhere]))
