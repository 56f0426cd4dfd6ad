"""An empty installation, run as its operator would run it: on PostgreSQL and Redis where the tests are given them."""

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

PROGRAM = str(Path(sys.executable).with_name("cadewatch"))


def eventually(find, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.2)
    return found


class Installation:
    def __init__(self, folder, **environment):
        self.home, self.log = folder / "home", folder / "serve.log"
        self.environment = os.environ | {"CADEWATCH_HOME": str(self.home)} | environment
        if server := os.environ.get("TEST_DATABASE_URL"):
            name = f"install_{uuid4().hex}"
            with psycopg.connect(server, autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            self.environment["DATABASE_URL"] = urlsplit(server)._replace(path=f"/{name}").geturl()
        if broker := os.environ.get("TEST_BROKER_URL"):
            # A Redis database for each test process, so that no other's workers take these tasks.
            self.environment["CELERY_BROKER_URL"] = f"{broker}/{os.environ.get('PYTEST_XDIST_WORKER', 'gw0')[2:]}"

    def run(self, *arguments):
        return subprocess.run([PROGRAM, *arguments], env=self.environment, capture_output=True, text=True, timeout=180)

    def sql(self, statement):
        url = self.environment.get("DATABASE_URL")
        connection = psycopg.connect(url) if url else sqlite3.connect(self.home / "cadewatch.sqlite3", timeout=60)
        with closing(connection), connection:
            connection.execute(statement)

    @contextmanager
    def serving(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [PROGRAM, "serve", "--port=0"], env=self.environment, stdout=log, stderr=log
            )
        try:
            self.url = self.printed(r" at (http://127\.0\.0\.1:\d+)")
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
