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
        """`function` must be importable with no Django. It gets a `progress` argument when one is given here."""
        connection = (self._running or self._start())[1]
        deadline = time.monotonic() + limit_s
        try:
            connection.send((function, arguments, progress is not None))
            kind, value = self._receive(connection, deadline)
            while kind == "progress" and progress:
                progress(value)
                kind, value = self._receive(connection, deadline)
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

    @staticmethod
    def _receive(connection: Connection, deadline: float) -> tuple[str, Any]:
        left_s = deadline - time.monotonic()
        if left_s <= 0 or not connection.poll(left_s):
            raise DecoderError("the decoder ran past its time limit")
        message: tuple[str, Any] = connection.recv()
        return message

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
