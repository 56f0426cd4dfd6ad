"""An installation with servers, a disk and a mail server of its own: the only things that faults are done to."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from email import message_from_bytes, policy
from pathlib import Path

import psutil
import requests
from aiosmtpd.controller import Controller

from cadewatch.home import isolate
from tests import servers
from tests.cadewatch.installation import Installation

DISK_MB = 1500


class Rig:
    def __init__(self, stack: ExitStack, folder: Path, embedded: bool) -> None:
        self.folder, self.disk, self.mails = folder, folder / "disk", []
        self.port, self.mail_port = servers.free_ports(2)
        self.url, self.token = f"http://127.0.0.1:{self.port}", ""
        self.embedded, self.second_scheduler, self.mid_analysis = embedded, None, 0
        self.disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "tmpfs", self.disk], check=True)
        stack.callback(subprocess.run, ["umount", "--lazy", self.disk])
        if not embedded:
            self.database, self.broker, bucket = map(
                stack.enter_context, (servers.PostgreSQL(), servers.Redis(), servers.S3())
            )
            os.environ.update(self.database.environment | self.broker.environment | bucket.environment)
        isolate(self.disk / "home")
        ours = {"CADEWATCH_URL": self.url, "EMAIL_URL": f"smtp://127.0.0.1:{self.mail_port}", "CADEWATCH_LOG": "json"}
        self.installation = Installation(self.disk, embedded, **ours)
        os.environ.update(self.installation.environment)
        self.log = stack.enter_context((folder / "serve.log").open("a"))
        self.started: list[subprocess.Popen] = []
        self.start_mail()
        stack.callback(lambda: self.mail.stop())
        stack.callback(self.stop_all)

    def start_mail(self) -> None:
        self.mail = Controller(self, hostname="127.0.0.1", port=self.mail_port, server_hostname="localhost")
        self.mail.start()

    async def handle_DATA(self, server, session, envelope) -> str:
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def start(self, *parts: str) -> subprocess.Popen:
        program = [str(Path(sys.executable).with_name("cadewatch")), "serve", f"--port={self.port}", "--analyses=2"]
        path = [str(Path(__file__).with_name("site")), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(path)}
        command = [*program, *(f"--only={part}" for part in parts)]
        self.started.append(subprocess.Popen(command, env=environment, stdout=self.log, stderr=self.log))
        return self.started[-1]

    def serve(self) -> None:
        """Every part by name, since a second scheduler may then run beside them."""
        self.server = self.start("web", "default", "intake", "analyses", "scheduler")
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        self.wait(lambda: self.call("GET", "/readyz"), 180, "the server to be ready")

    def stop_all(self) -> None:
        for process in self.started:
            process.terminate()
        for process in self.started:
            process.wait(60)

    def processes(self, word: str) -> list[psutil.Process]:
        """Our server's descendants that have this in their command line, parents first."""
        found = []
        for process in psutil.Process(self.server.pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [process] if word in " ".join(process.cmdline()) else []
        return found

    def call(self, method: str, path: str, **options) -> requests.Response | None:
        """None where it did not succeed, as a client must expect during a fault."""
        with suppress(requests.RequestException):
            headers = {"Authorization": f"Bearer {self.token}"}
            response = requests.request(method, self.url + path, headers=headers, timeout=90, **options)
            return response if response.ok else None
        return None

    @staticmethod
    def wait(find, seconds: float, what: str = ""):
        """Without a `what`, it may also not happen."""
        deadline = time.monotonic() + seconds
        while not (found := find()) and time.monotonic() < deadline:
            time.sleep(0.1)
        if what and not found:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        return found
