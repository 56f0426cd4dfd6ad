"""Times the whole pipeline under `serve` beside `analyze`, and two one-core workers beside one.

    python -m benchmarks.pipeline.throughput serve [--video FILE.mp4] [--recordings 6] [--seconds 120]
    python -m benchmarks.pipeline.throughput workers [the same]

Each recording is a copy of one video, made unlike the others; without --video, a 1080p one is drawn. It runs in
throw-away homes; under .ci/with-servers, on PostgreSQL, Redis and S3.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.request import Request, urlopen

import click

from tests.cadewatch.installation import PROGRAM, Installation

SET_UP = """
from datetime import UTC, datetime
from audit import trail
from surveillance.accounts.models import User
from surveillance.accounts.tokens import issue_token
from surveillance.registry.deployments import deploy
from surveillance.registry.models import *
from surveillance.registry.records import register
room = register(Room, site=register(Site, name="Invented", time_zone="UTC"), name="1")
product = register(Product, vendor=register(Vendor, name="Invented"), name="Invented")
unit, version = register(Unit, product=product, serial_number="1"), register(SoftwareVersion, product=product, name="1")
deploy(unit, version, room, datetime(2026, 1, 1, tzinfo=UTC))
trail.save(user := User(email="timer@example.org", name="Timer", role="auditor", all_sites=True))
print(issue_token(user, "benchmark"))
"""
CONNECT = """
import time
from surveillance.intake import scanning, sources, tasks
from surveillance.registry.models import Room
source = sources.add_source(name="1", room=Room.objects.get(), folder={folder!r}, polyp_free_only=True, settle_s=0)
print(time.time())
"""
ANALYSING_S = """
from audit.models import Entry
times = Entry.objects.filter(subject_type="analyses.job", action__in=["started", "done"]).values_list("at", flat=True)
print((max(times) - min(times)).total_seconds())
"""
WORKER = "-P -m celery --quiet --app cadewatch.celery worker -Q analyses -c 1 --prefetch-multiplier 1 --without-mingle"


@click.command()
@click.argument("what", type=click.Choice(["serve", "workers"]))
@click.option("--video", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--recordings", default=6)
@click.option("--seconds", default=120)
def main(what: str, video: Path | None, recordings: int, seconds: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        files = copies(video or drawn(scratch / "drawn.mp4", seconds), scratch / "recorder", recordings)
        (beside_analyze if what == "serve" else two_beside_one)(scratch, files)


def drawn(path: Path, seconds: int) -> Path:
    from inference.synthetic.recording import draw_recording

    draw_recording(path, seconds=seconds, seed=1, size=(1920, 1080))
    return path


def copies(video: Path, folder: Path, count: int) -> list[Path]:
    folder.mkdir()
    files = [folder / f"202603{1 + number // 24:02}_{number % 24:02}0000.mp4" for number in range(count)]
    for number, file in enumerate(files):
        with Path(shutil.copyfile(video, file)).open("ab") as copy:
            copy.write(b"\0\0\0\x10free" + number.to_bytes(8))  # An MP4 box that decoders skip.
    return files


def beside_analyze(scratch: Path, files: list[Path]) -> None:
    began = time.perf_counter()
    outputs = [subprocess.check_output([PROGRAM, "analyze", "--json", file]) for file in files]
    alone_s, frames = time.perf_counter() - began, sum(json.loads(output)["frames"] for output in outputs)
    with Installation(scratch / "served").serving() as served:
        headers, answers_s = {"Authorization": f"Bearer {served.python(SET_UP)}"}, []
        connected = float(
            served.python(CONNECT.format(folder=str(files[0].parent)) + "tasks.scan_if_due.delay(source.pk)")
        )
        while not finished(served, len(files)):
            began = time.perf_counter()
            urlopen(Request(f"{served.url}/api/v1/procedures/", headers=headers)).close()
            answers_s.append(time.perf_counter() - began)
            time.sleep(0.5)
        served_s = time.time() - connected
        ((pictures,),) = served.sql("SELECT count(*) FROM analyses_excerpt")
    print(f"analyze, a process a file: {frames / alone_s:.0f} fps")
    print(f"serve (copy, hash, store, analyse, quality, {pictures} pictures): {frames / served_s:.0f} fps")
    print(f"Share kept: {alone_s / served_s:.0%}")
    print(
        f"The list meanwhile: median {1000 * statistics.median(answers_s):.0f} ms, most {1000 * max(answers_s):.0f} ms"
    )


def two_beside_one(scratch: Path, files: list[Path]) -> None:
    cores, seconds = sorted(os.sched_getaffinity(0)), []
    for count in (1, 2):
        installation = Installation(scratch / f"{count} workers")
        assert installation.run("manage", "migrate").returncode == 0
        installation.python(SET_UP + CONNECT.format(folder=str(files[0].parent)) + "scanning.scan_source(source)")
        with ExitStack() as stack:
            for core in cores[:count]:
                command = ["taskset", "-c", str(core), sys.executable, *WORKER.split(), "-n", f"core{core}"]
                worker = stack.enter_context(subprocess.Popen(command, env=installation.environment))
                stack.callback(worker.terminate)
            while not finished(installation, len(files)):
                time.sleep(1)
        seconds.append(float(installation.python(ANALYSING_S)))
    print(f"One worker: {seconds[0]:.1f} s; two: {seconds[1]:.1f} s; {seconds[0] / seconds[1]:.2f} times the speed")


def finished(installation: Installation, count: int) -> bool:
    if causes := installation.sql("SELECT cause FROM analyses_job WHERE cause <> ''"):
        sys.exit(f"An analysis failed: {causes[0][0]}")
    return bool(installation.sql("SELECT count(*) FROM analyses_qualitytally") == [(count,)])


if __name__ == "__main__":
    main()
