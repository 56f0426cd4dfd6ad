"""From a recorder to a sealed report, a mail and a backup, with every system call to the network written down.

Where the tests have a bucket, the web server and the workers run as two machines with no folder in common.
"""

import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import requests

from tests.cadewatch.installation import Installation, eventually
from tests.surveillance.intake.recorder import after, clip

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
SET_UP = """
from datetime import UTC, datetime
from audit import trail
from surveillance.accounts.models import User
from surveillance.accounts.tokens import issue_token
from surveillance.intake.sources import add_source
from surveillance.outbox.mail import queue_mail
from surveillance.registry.deployments import deploy, record_upgrade
from surveillance.registry.models import *
from surveillance.registry.records import register
product = register(Product, vendor=register(Vendor, name="Acme"), name="PolypEye")
old, new = (register(SoftwareVersion, product=product, name=name) for name in "12")
room = register(Room, site=register(Site, name="North", time_zone="UTC"), name="Room 1")
unit = register(Unit, product=product, serial_number="1")
deploy(unit, old, room, datetime(2026, 1, 1, tzinfo=UTC))
record_upgrade([unit], new, datetime(2026, 3, 4, 9, 15, tzinfo=UTC))
add_source(name="Recorder", room=room, folder={folder!r}, settle_s=0, polyp_free_only=True)
trail.save(officer := User(email="officer@example.org", name="Officer", role="officer", all_sites=True))
queue_mail([officer.email], "Welcome", "")
print(issue_token(officer, "test"))
"""


def traced(log):
    """strace sees native code too. With -D it is no parent, so the program is stopped as any other."""
    calls = "trace=connect,sendto,sendmsg,sendmmsg"
    return ["strace", "-D", "-f", "--seccomp-bpf", "-qq", "-s0", "-e", calls, "-e", "signal=none", "-Ao", log]


def contacted(log):
    found = re.findall(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"', log.read_text())
    return {(host, int(port)) for port, host in found}


def test_the_trace_sees_a_connection_made_by_native_code(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        host, port = listener.getsockname()
        libpq = f"import psycopg; psycopg.pq.PGconn.connect_start(b'host={host} port={port}')"
        subprocess.run([*traced(tmp_path / "calls"), sys.executable, "-c", libpq], check=True)
    assert eventually(lambda: contacted(tmp_path / "calls"), 20) == {(host, port)}


@pytest.mark.database
def test_a_full_run_contacts_only_the_services_configured(tmp_path, mail_server, settings):
    main = Installation(tmp_path, EMAIL_URL=f"smtp://127.0.0.1:{settings.EMAIL_PORT}", CADEWATCH_LOG="json")
    main.wrapper, shared = traced(tmp_path / "calls"), "CADEWATCH_STORAGE" in main.environment
    recorder = main.bucket / "recorder" if shared else tmp_path / "recorder"
    main.environment["CADEWATCH_SOURCES"] = str(recorder)
    if not shared:
        recorder.mkdir()
    (recorder / "Doe_Jane.mp4").write_bytes(clip()[0].read_bytes())
    (recorder / "Doe_John.mp4").write_bytes(b"no video")

    with ExitStack() as stack, requests.Session() as api:
        stack.enter_context(main.serving(*(["--only=web", "--only=scheduler"] if shared else [])))
        if shared:
            workers = main.other_machine(tmp_path / "workers")
            stack.enter_context(workers.serving("--only=default", "--only=intake", "--only=analyses"))
        api.headers["Authorization"] = f"Bearer {main.python(SET_UP.format(folder=str(recorder)))}"

        def call(method, path, **options):
            response = api.request(method, f"{main.url}{path}", timeout=120, **options)
            assert response.ok, response.text
            return response

        call("POST", "/api/v1/sources/1/scan/")
        upload = {"file": ("Doe_Jim.mp4", clip(after(30), seed=2)[0].read_bytes())}
        call("POST", "/api/v1/recordings/", data={"room": 1, "polyp_free": True}, files=upload)
        eventually(lambda: 'procedures{exclusion="none"} 2.0' in call("GET", "/api/v1/metrics/").text)
        report = call("POST", "/api/v1/reports/", json={"reference": 1, "compared": 2}).json()
        assert call("GET", f"/api/v1/reports/{report['id']}/pdf/").content.startswith(b"%PDF")
        assert call("GET", "/readyz").json()["ready"]
        assert eventually(lambda: mail_server)[0]["Subject"] == "Welcome"
        assert main.run("backup", tmp_path / "backup.zip").returncode == 0
    assert main.run("audit", "verify").returncode == 0

    names = ("EMAIL_URL", "DATABASE_URL", "CELERY_BROKER_URL", "CADEWATCH_S3_URL")
    configured = map(urlsplit, [main.url, *(main.environment[name] for name in names if name in main.environment)])
    assert contacted(tmp_path / "calls") == {(address.hostname, address.port) for address in configured}
    logs = "".join(log.read_text() for log in tmp_path.rglob("serve.log"))
    assert ('"route": "api/v1/metrics/"' in logs, "Doe" in logs, '"ERROR"' in logs) == (True, False, False)
    if shared:
        assert [path for home in (main.home, workers.home) for path in home.glob("*/*") if path.is_file()] == []
        del workers.environment["CADEWATCH_STORAGE"]
        assert "whose keys are not in" in workers.run("serve", "--only=analyses").stderr
