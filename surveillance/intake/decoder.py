"""Runs decoding in a process of its own, so that a file that hangs or crashes the decoder costs only itself.

`multiprocessing` cannot start a process from a Celery worker, so this uses `subprocess` and only borrows its pipe.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any, Self, TypeVar

from inference.errors import InputError

T = TypeVar("T")
HEARTBEAT_S = 2.0
STALL_S = 300.0


class DecoderError(Exception):
    """The process crashed, ran out of time or met an error of ours. The message holds no path."""


class Decoder:
    """Starts at its first call, serves any number of them, and starts afresh after a failure."""

    def __init__(self) -> None:
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def call(
        self,
        function: Callable[..., T],
        *arguments: object,
        limit_s: float,
        progress: Callable[[float], None] | None = None,
    ) -> T:
        """`function` must be importable with no Django.

        With `progress`, it gets an argument of that name and must keep calling it. Ours is called every few seconds
        whatever it does, so it can serve as a heartbeat.
        """
        connection = (self._running or self._start())[1]
        try:
            connection.send((function, arguments, progress is not None))
            kind, value = _await_outcome(connection, limit_s, progress)
        except (EOFError, ConnectionError):
            self._stop()
            raise DecoderError("the decoder crashed") from None
        except BaseException:
            self._stop()
            raise
        if kind == "raised":
            raise value
        result: T = value
        return result

    def _start(self) -> tuple[subprocess.Popen[bytes], Connection]:
        ours, theirs = Pipe()
        with theirs:
            # FFmpeg's own messages quote paths and container tags, so they go nowhere.
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as decoder; decoder.serve({theirs.fileno()})"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        self._running = process, ours
        return self._running

    def _stop(self) -> None:
        if self._running:
            process, connection = self._running
            self._running = None
            with process, connection:
                process.kill()


def _await_outcome(connection: Connection, limit_s: float, progress: Callable[[float], None] | None) -> tuple[str, Any]:
    began = heard = reported = time.monotonic()
    share = 0.0
    while (now := time.monotonic()) - began < limit_s and not (progress and now - heard > STALL_S):
        if progress and now - reported >= HEARTBEAT_S:
            progress(share)
            reported = now
        if connection.poll(min(HEARTBEAT_S, limit_s)):
            kind, value = connection.recv()
            if kind != "progress":
                return kind, value
            share, heard = value, time.monotonic()
    raise DecoderError("the decoder ran past its time limit")


def serve(handle: int) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    connection = Connection(handle)
    while True:
        function, arguments, reports = connection.recv()
        options = {"progress": lambda share: connection.send(("progress", share))} if reports else {}
        try:
            connection.send(("returned", function(*arguments, **options)))
        except InputError as error:
            connection.send(("raised", error))
        except Exception as error:  # Only its type is passed on: the message may quote the file.
            connection.send(("raised", DecoderError(f"the decoder stopped with {type(error).__name__}")))


def _exit_with_parent() -> None:
    """Standard input closes however the parent dies, kill -9 included."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
