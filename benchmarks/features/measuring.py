"""The time and peak memory of a command or a call. Each has a process of its own, so that none warms another."""

import math
import multiprocessing
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from django.db import connections

T = TypeVar("T")
PROGRAM = Path(sys.executable).with_name("cadewatch")
# A process's peak memory starts at that of the one that began it, so a small one does that.
LAUNCHER = """
import os, sys, time
began, to_stderr = time.perf_counter(), [(os.POSIX_SPAWN_DUP2, 2, 1)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=to_stderr), 0)
print(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


@dataclass(frozen=True)
class Cost:
    clock_s: float
    processor_s: float
    peak_mb: float
    target_s: float = math.inf
    note: str = ""

    def within(self, target_s: float) -> "Cost":
        return replace(self, target_s=target_s)

    def noting(self, note: str) -> "Cost":
        return replace(self, note=note)


def command(*arguments: object, **environment: str) -> Cost:
    launch = [sys.executable, "-S", "-c", LAUNCHER, PROGRAM, *map(str, arguments)]
    done = subprocess.run(launch, env=os.environ | environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ChildProcessError(f"cadewatch {arguments[0]} failed: {done.stderr[-3000:]}")
    return Cost(*map(float, done.stdout.split()))


def call(work: Callable[[], object]) -> Cost:
    """Its memory is the whole process's, with Django and the libraries, but without a decoder's process."""

    def timed() -> Cost:
        began, used = time.perf_counter(), sum(os.times()[2:4]) + time.process_time()
        work()
        peak_kb = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]
        return Cost(time.perf_counter() - began, sum(os.times()[2:4]) + time.process_time() - used, int(peak_kb) / 1024)

    return apart(timed)


def apart(work: Callable[[], T]) -> T:
    """In a fork, which leaves no threads or caches here. It prints its own error."""
    connections.close_all()
    forking = multiprocessing.get_context("fork")
    ours, theirs = forking.Pipe()
    child = forking.Process(target=lambda: theirs.send(work()))
    child.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        raise ChildProcessError from None
    finally:
        child.join()
