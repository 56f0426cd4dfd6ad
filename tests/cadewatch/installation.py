"""An empty installation, run as its operator would run it: on whichever servers the tests are given."""

import copy
import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg

from audit.buckets import S3Path, S3Server

PROGRAM = str(Path(sys.executable).with_name("cadewatch"))


def eventually(find, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.2)
    return found


def new_bucket_folder():
    server = S3Server(os.environ["TEST_S3_URL"], "us-east-1", *os.environ["TEST_S3_KEYS"].split(":"))
    folder = S3Path(server, "tests", uuid4().hex)
    with suppress(folder.client.exceptions.BucketAlreadyOwnedByYou, folder.client.exceptions.BucketAlreadyExists):
        folder.client.create_bucket(Bucket=folder.bucket)
    return folder


class Installation:
    def __init__(self, folder, embedded=False, **environment):
        folder.mkdir(exist_ok=True)
        self.home, self.log = folder / "home", folder / "serve.log"
        self.environment = os.environ | {"CADEWATCH_HOME": str(self.home)} | environment
        self.wrapper = []
        if embedded:
            return
        if "TEST_S3_URL" in os.environ:
            self.bucket = new_bucket_folder()
            self.environment |= {
                "CADEWATCH_S3_URL": self.bucket.server.url,
                "CADEWATCH_S3_ACCESS_KEY": self.bucket.server.access_key,
                "CADEWATCH_S3_SECRET_KEY": self.bucket.server.secret_key,
                "CADEWATCH_STORAGE": str(self.bucket / "store"),
            }
        if server := os.environ.get("TEST_DATABASE_URL"):
            name = f"install_{uuid4().hex}"
            with psycopg.connect(server, autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            self.environment["DATABASE_URL"] = urlsplit(server)._replace(path=f"/{name}").geturl()
        if broker := os.environ.get("TEST_BROKER_URL"):
            # A Redis database for each test process, so that no other's workers take these tasks.
            self.environment["CELERY_BROKER_URL"] = f"{broker}/{os.environ.get('PYTEST_XDIST_WORKER', 'gw0')[2:]}"

    def other_machine(self, folder):
        """The same settings, and no folder in common."""
        other = copy.copy(self)
        folder.mkdir()
        other.home, other.log = folder / "home", folder / "serve.log"
        other.environment = self.environment | {"CADEWATCH_HOME": str(other.home)}
        return other

    def run(self, *arguments):
        command = [*self.wrapper, PROGRAM, *arguments]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=300)

    def python(self, code):
        """What this code prints, run inside the installation."""
        result = self.run("manage", "shell", "--no-imports", "--command", code)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def sql(self, statement):
        url = self.environment.get("DATABASE_URL")
        connection = psycopg.connect(url) if url else sqlite3.connect(self.home / "cadewatch.sqlite3", timeout=60)
        with closing(connection), connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def serving(self, *options):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.wrapper, PROGRAM, "serve", "--port=0", *options], env=self.environment, stdout=log, stderr=log
            )
        try:
            self.url = self.printed(r"(?:serving .* at|is running) (\S+)")
            yield self
        finally:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(30)
            self.process.kill()
            print(self.log.read_text())

    def printed(self, pattern):
        def find():
            assert self.process.poll() is None, "The server stopped."
            return re.search(pattern, self.log.read_text())

        return eventually(find)[1]
