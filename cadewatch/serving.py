"""Runs the web server, a worker for each queue and the scheduler as children of one process."""

import ctypes
import fcntl
import logging
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from ipaddress import ip_address

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from kombu import Queue

from audit import checkpoints
from cadewatch.celery import EMBEDDED_BROKER, app

log = logging.getLogger(__name__)

QUEUES = ("default", "intake", "analyses")
GRACE_S = 10
RESTART_AFTER_S = 5
TIDY_EVERY_S = 3600
SETUP_LOCK = 0x53455455
PR_SET_PDEATHSIG = 1


class ServingError(Exception):
    pass


class Child:
    def __init__(self, name: str, arguments: str, environment: dict[str, str], sockets: tuple[int, ...] = ()) -> None:
        self.name, self.environment, self.sockets = name, environment, sockets
        # -P: a folder named like one of our packages, in the current directory, must not stand in for it.
        self.command = [sys.executable, "-P", "-m", *arguments.split()]
        self.start()

    def start(self) -> None:
        self.started = time.monotonic()
        # In a session of its own, so that a decoder that it started can be stopped with it.
        self.process = subprocess.Popen(
            self.command,
            env=self.environment,
            pass_fds=self.sockets,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            umask=0o077,
            preexec_fn=_end_with_parent,
        )

    def revive(self, *, must_start: bool) -> None:
        """Once we serve, it is tried for as long as it takes: its database or broker may be away for a while."""
        status = self.process.poll()
        if must_start and status and status > 0:
            raise ServingError(f"the {self.name} stopped with status {status} as it started")
        if status is not None and time.monotonic() - self.started > RESTART_AFTER_S:
            log.warning("The %s stopped with status %s; starting it again.", self.name, status)
            self.kill()
            self.start()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def _end_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def serve(
    host: str = "127.0.0.1",
    port: int = 8000,
    ready: Callable[[str], None] = print,
    *,
    only: Collection[str] = (),
    analyses: int = 1,
) -> None:
    """Serve the migrated home until told to stop. `ready` is given the address once the web server answers."""
    with ExitStack() as stack:
        stack.enter_context(claim_home(alone=not only))
        listener = stack.enter_context(_listen(host, port)) if not only or "web" in only else None
        stop = stack.enter_context(_stop_signal())
        address = _public_address(listener)
        # Without the checks, a worker does not import every page, which costs seconds and memory.
        environment = {**os.environ, "CADEWATCH_URL": address, "CELERY_SKIP_CHECKS": "1"}
        if os.geteuid() == 0:  # Said once, in place of Celery's eight lines for each worker.
            log.warning("Running as root: in production, use an account of its own.")
            environment.setdefault("PYTHONWARNINGS", "ignore:You're running the worker with superuser")
        with _setting_up():
            _prepare_broker()
        children: list[Child] = []
        stack.callback(_stop, children)
        if listener:
            web = f"gunicorn cadewatch.wsgi --bind fd://{listener.fileno()} --workers 2 --threads 8 --preload"
            web += f" --graceful-timeout {GRACE_S // 2} --no-control-socket --log-level warning"
            children.append(Child("web server", web, environment, (listener.fileno(),)))
        celery = "celery --quiet --app cadewatch.celery"
        for queue, at_once in zip(QUEUES, (2, 2, analyses), strict=True):
            if not only or queue in only:
                worker = f"{celery} worker --without-gossip --without-mingle --without-heartbeat -n {queue}@%h"
                worker += f" -Q {queue} -c {at_once} --prefetch-multiplier {4 if queue == 'default' else 1}"
                children.append(Child(f"{queue} worker", worker, environment))
        if not only or "scheduler" in only:
            children.append(Child("scheduler", f"{celery} beat", environment))
        _watch(children, stop, lambda: not listener or _answers(listener), lambda: ready(address))


def _watch(children: list[Child], stop: threading.Event, is_up: Callable[[], bool], ready: Callable[[], None]) -> None:
    announced, tidy_at = False, time.monotonic()
    while not stop.wait(0.5):
        for child in children:
            child.revive(must_start=not announced)
        if not announced and is_up():
            announced = True
            ready()
        if time.monotonic() >= tidy_at:
            tidy_at += TIDY_EVERY_S
            _tidy_this_machine()


def _tidy_this_machine() -> None:
    """No task can do this, since a task runs on only one of the machines."""
    from surveillance.intake.store import remove_abandoned_files

    try:
        remove_abandoned_files()
    except (OSError, DatabaseError):
        log.exception("could not tidy up")
    finally:
        connection.close()


def migrate() -> None:
    with _setting_up():
        call_command("migrate", interactive=False, verbosity=0)
        if not checkpoints.has_its_key():
            raise ServingError(
                f"this database belongs to an installation whose keys are not in {settings.KEYS_DIR}: "
                "set CADEWATCH_HOME or CADEWATCH_STORAGE as it does, or restore its backup"
            )


@contextmanager
def _setting_up() -> Iterator[None]:
    """Parts that start together, on one machine or on several, take turns."""
    with (settings.HOME / "setup.lock").open("w") as lock, closing(connection):
        fcntl.flock(lock, fcntl.LOCK_EX)
        if connection.vendor == "postgresql":
            connection.cursor().execute("SELECT pg_advisory_lock(%s)", [SETUP_LOCK])
        yield


def _stop(children: list[Child]) -> None:
    """Work that has not ended within the grace is cut off; the database still lists it, so it is done again."""
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + GRACE_S
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(max(deadline - time.monotonic(), 0))
        child.kill()


@contextmanager
def claim_home(*, alone: bool = True) -> Iterator[None]:
    with (settings.HOME / "serve.lock").open("w") as lock:
        try:
            fcntl.flock(lock, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ServingError(f"{settings.HOME} is being served already") from None
        yield


@contextmanager
def _stop_signal() -> Iterator[threading.Event]:
    stop = threading.Event()
    before = {each: signal.signal(each, lambda *_: stop.set()) for each in (signal.SIGINT, signal.SIGTERM)}
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # It is under nohup.
        before[signal.SIGHUP] = signal.signal(signal.SIGHUP, lambda *_: stop.set())
    try:
        yield stop
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def _listen(host: str, port: int) -> socket.socket:
    is_local = host == "localhost"
    with suppress(ValueError):
        is_local = ip_address(host).is_loopback
    if not is_local and not settings.SECURE_SSL_REDIRECT:
        raise ServingError(
            f"serving on {host} would send passwords and patients' pictures unencrypted: "
            "put a TLS proxy in front, and set CADEWATCH_URL to its https address"
        )
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def _public_address(listener: socket.socket | None) -> str:
    if listener is None or os.environ.get("CADEWATCH_URL"):
        return str(settings.PUBLIC_URL)
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _answers(listener: socket.socket) -> bool:
    with suppress(OSError), socket.create_connection(listener.getsockname()[:2], timeout=2) as web:
        web.sendall(b"HEAD /static/pages/mark.svg HTTP/1.0\r\nHost: localhost\r\n\r\n")
        return web.recv(5) == b"HTTP/"
    return False


def _prepare_broker() -> None:
    """The embedded broker makes its tables on first use, which several processes must not race to do."""
    if settings.CELERY_BROKER_URL.startswith(EMBEDDED_BROKER):
        with closing(sqlite3.connect(settings.CELERY_BROKER_URL.removeprefix(EMBEDDED_BROKER))) as broker:
            broker.execute("PRAGMA journal_mode=WAL")
        with app.connection_for_write() as sender:
            for queue in QUEUES:
                Queue(queue).bind(sender).queue_declare()
