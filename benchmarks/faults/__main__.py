"""Injects faults into an installation of its own while recordings arrive, then checks that nothing is lost or doubled.

    python -m benchmarks.faults --setup embedded    # SQLite
    python -m benchmarks.faults --setup servers     # PostgreSQL, Redis and S3, as .ci/with-servers starts them

Run it as root on Linux, from the repository's root: the disk that it fills is a tmpfs in a private mount namespace.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

import click

from benchmarks.faults.injuries import faults_for
from benchmarks.faults.rig import Rig
from cadewatch.home import start_django

PRIVATE = "FAULTS_IN_PRIVATE_MOUNTS"
PAUSE_S = 5
SETTLE_S = 900


@click.command()
@click.option("--setup", type=click.Choice(["embedded", "servers"]), required=True)
@click.option("--recordings", default=200, type=click.IntRange(20), help="Three bad files come on top.")
@click.option("--faults", default=50)
def main(setup: str, recordings: int, faults: int) -> None:
    if PRIVATE not in os.environ:
        os.execvpe("unshare", ["unshare", "--mount", *sys.orig_argv], os.environ | {PRIVATE: "1"})
    folder = Path(tempfile.mkdtemp(prefix="cadewatch-faults-"))
    print(f"The server's log is {folder / 'serve.log'}; it stays if a check fails.", flush=True)
    with ExitStack() as stack:
        rig = Rig(stack, folder, setup == "embedded")
        start_django(migrate=True)
        problems = run(rig, recordings, faults)
    print("\n".join(problems) or "Nothing was lost or doubled, and the trail verifies.")
    if problems:
        sys.exit(1)
    shutil.rmtree(folder)


def run(rig: Rig, recordings: int, faults: int) -> list[str]:
    from django.db import connection

    from benchmarks.faults.story import PATIENT, Story

    story = Story(rig, recordings)
    rig.serve()
    with ThreadPoolExecutor(1) as client:
        for turn, fault in zip(range(faults), cycle(faults_for(rig.embedded)), strict=False):
            numbers = range(len(story.files) * turn // faults, len(story.files) * (turn + 1) // faults)
            print(f"{time.strftime('%X')} fault {turn + 1}: {fault.__name__}; {story.outstanding()}", flush=True)
            with fault(rig):
                story.arrive(numbers)
                sent = client.submit(story.send, numbers, report=turn % 3 == 2)
            sent.result()
            connection.close()
            rig.wait_until_ready()
            story.let_time_pass()
            time.sleep(PAUSE_S)
            story.let_time_pass()

    # From here on nothing is prompted: the scheduler alone has to find what is left.
    def is_settled() -> bool:
        time.sleep(PAUSE_S)
        story.let_time_pass()
        return not story.outstanding()

    rig.wait(lambda: is_settled() and is_settled(), SETTLE_S)
    problems = list(story.problems())
    verified = rig.installation.run("audit", "verify")
    if verified.returncode:
        problems.append(verified.stdout + verified.stderr)
    if PATIENT in (rig.folder / "serve.log").read_text():
        problems.append("The log names a patient.")
    print(json.dumps({"faults": faults, "struck as an analysis ran": rig.mid_analysis, **story.totals()}, indent=1))
    return problems


main()
