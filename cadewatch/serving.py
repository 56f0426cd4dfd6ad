"""Runs the web server, a worker for each queue and the scheduler as children of one process."""

import ctypes
import fcntl
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from ipaddress import ip_address

from django.conf import settings
from kombu import Queue

from cadewatch.celery import EMBEDDED_BROKER, app

QUEUES = ("default", "intake", "analyses")
GRACE_S = 10
SETTLED_S = 20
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

    def revive(self) -> None:
        if (status := self.process.poll()) is not None:
            if time.monotonic() - self.started < SETTLED_S:
                raise ServingError(f"the {self.name} stopped with status {status} as it started")
            print(f"The {self.name} stopped with status {status}; starting it again.", file=sys.stderr)
            self.kill()
            self.start()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def _end_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def serve(host: str = "127.0.0.1", port: int = 8000, ready: Callable[[str], None] = print) -> None:
    """Serve the migrated home until told to stop. `ready` is given the address once the web server answers."""
    with _only_server(), _listen(host, port) as listener, _stop_signal() as stop:
        address = _public_address(listener)
        _prepare_broker()
        environment = {**os.environ, "CADEWATCH_URL": address}
        if os.geteuid() == 0:  # Said once, in place of Celery's eight lines for each worker.
            print("Running as root: in production, use an account of its own.", file=sys.stderr)
            environment.setdefault("PYTHONWARNINGS", "ignore:You're running the worker with superuser")
        web = f"gunicorn cadewatch.wsgi --bind fd://{listener.fileno()} --workers 2 --threads 8 --preload"
        web += f" --graceful-timeout {GRACE_S // 2} --no-control-socket --log-level warning"
        celery = "celery --quiet --app cadewatch.celery"
        worker = f"{celery} worker --without-gossip --without-mingle --without-heartbeat"
        children = [Child("web server", web, environment, (listener.fileno(),))]
        try:
            for name, arguments in {
                "worker": f"{worker} -n default@%h -Q default -c 2",
                "intake worker": f"{worker} -n intake@%h -Q intake -c 2 --prefetch-multiplier 1",
                "analysis worker": f"{worker} -n analyses@%h -Q analyses -c 1 --prefetch-multiplier 1",
                "scheduler": f"{celery} beat",
            }.items():
                children.append(Child(name, arguments, environment))
            announced = False
            while not stop.wait(0.5):
                for child in children:
                    child.revive()
                if not announced and _answers(listener):
                    announced = True
                    ready(address)
        finally:
            _stop(children)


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
def _only_server() -> Iterator[None]:
    with (settings.HOME / "serve.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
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


def _public_address(listener: socket.socket) -> str:
    if os.environ.get("CADEWATCH_URL"):
        return str(settings.PUBLIC_URL)
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _answers(listener: socket.socket) -> bool:
    with suppress(OSError), socket.create_connection(listener.getsockname()[:2], timeout=2) as connection:
        connection.sendall(b"HEAD /static/pages/mark.svg HTTP/1.0\r\nHost: localhost\r\n\r\n")
        return connection.recv(5) == b"HTTP/"
    return False


def _prepare_broker() -> None:
    """The embedded broker makes its tables on first use, which several processes must not race to do."""
    if settings.CELERY_BROKER_URL.startswith(EMBEDDED_BROKER):
        with closing(sqlite3.connect(settings.CELERY_BROKER_URL.removeprefix(EMBEDDED_BROKER))) as broker:
            broker.execute("PRAGMA journal_mode=WAL")
        with app.connection_for_write() as connection:
            for queue in QUEUES:
                Queue(queue).bind(connection).queue_declare()
