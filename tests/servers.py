"""Throw-away PostgreSQL, Redis and S3 servers on loopback. As a program, it runs a command beside them."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Server:
    """Keeps its data and its port when it is stopped and started again."""

    user = None
    stop_signal = signal.SIGKILL

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="cadewatch-server-"))
        (self.port,) = free_ports(1)
        self.command = self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, user=self.user, stdout=log, stderr=log)
        deadline = time.monotonic() + 120
        while not self.answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"{self.command[0]} did not start:\n{(self.folder / 'log').read_text()[-2000:]}")
            time.sleep(0.1)

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), timeout=1):
            return True
        return False

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class PostgreSQL(Server):
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    stop_signal = signal.SIGQUIT  # As in a power cut: it recovers from its log at the next start.

    def prepare(self):
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name))
        self.environment = {"TEST_DATABASE_URL": f"postgres://postgres@127.0.0.1:{self.port}/postgres"}
        shutil.chown(self.folder, self.user or os.geteuid())
        options = "--pgdata=data --auth=trust --username=postgres --encoding=UTF8 --locale=C.UTF-8 --no-sync"
        initdb = [self.programs / "initdb", *options.split()]
        subprocess.run(initdb, cwd=self.folder, user=self.user, stdout=subprocess.DEVNULL, check=True)
        return [self.programs / "postgres", *f"-D data -h 127.0.0.1 -p {self.port} -k {self.folder} -F".split()]

    def answers(self):
        return subprocess.call([self.programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]) == 0


class Redis(Server):
    def prepare(self):
        self.environment = {"TEST_BROKER_URL": f"redis://127.0.0.1:{self.port}"}
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


class S3(Server):
    """SeaweedFS."""

    def prepare(self):
        key, secret = "tests", secrets.token_hex(16)
        self.environment = {"TEST_S3_URL": f"http://127.0.0.1:{self.port}", "TEST_S3_KEYS": f"{key}:{secret}"}
        identity = {"name": key, "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        inner = [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
        ports = dict(zip([*inner, "s3.port.grpc"], set(free_ports(8)) - {self.port}, strict=False))
        options = "-dir=. -ip=127.0.0.1 -s3 -s3.config=s3.json -s3.port.iceberg=0 -master.telemetry=false"
        options += f" -s3.port={self.port} -master.raftHashicorp -master.volumeSizeLimitMB=256 -volume.max=100"
        options += f" -filer.localSocket={self.folder}/filer.sock -s3.localSocket={self.folder}/s3.sock"
        return ["weed", "server", *options.split(), *(f"-{name}={port}" for name, port in ports.items())]


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with ExitStack() as servers:
        for kind in (PostgreSQL, Redis, S3) if shutil.which("weed") else (PostgreSQL, Redis):
            os.environ.update(servers.enter_context(kind()).environment)
        sys.exit(subprocess.call(sys.argv[1:]))
