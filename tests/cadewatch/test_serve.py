import json
import signal
import stat

import psutil
import pytest
import requests

from tests.cadewatch.installation import Installation, eventually

QUEUE_A_MAIL = """
from surveillance.outbox.models import Mail
Mail.objects.create(key="1", recipient="a@example.org", subject="Left by a crash", body="No task was queued for it.")
from django_celery_beat.models import IntervalSchedule, PeriodicTask
every_second = IntervalSchedule.objects.create(every=1, period="seconds")
PeriodicTask.objects.create(name="sooner", task="surveillance.outbox.tasks.send_waiting_mail", interval=every_second)
from cadewatch.celery import tidy_up
tidy_up()
"""


@pytest.mark.database
def test_serve_runs_everything_and_leaves_nothing_behind(tmp_path, mail_server, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    installation = Installation(tmp_path, EMAIL_URL=f"smtp://127.0.0.1:{settings.EMAIL_PORT}")
    with installation.serving():
        assert requests.get(installation.url, timeout=60).url.endswith("/account/login/?next=/")
        assert requests.get(f"{installation.url}/static/pages/cadewatch.css", timeout=60).status_code == 200
        large = requests.post(f"{installation.url}/account/login/", bytes(40 * 10**6), timeout=60)
        assert (large.status_code, "over the limit of 32 MB" in large.text) == (413, True)

        second = installation.run("serve", "--port=0")
        assert (second.returncode, "served already" in second.stderr) == (2, True)

        # Only the scheduler, the broker and a worker together can deliver this.
        assert installation.run("manage", "shell", "--command", QUEUE_A_MAIL).stderr == ""
        assert eventually(lambda: mail_server)[0]["Subject"] == "Left by a crash"

        children = psutil.Process(installation.process.pid).children(recursive=True)
        installation.process.send_signal(signal.SIGINT)
        assert installation.process.wait(30) == 0
        assert psutil.wait_procs(children, timeout=10)[1] == []
    assert "Traceback" not in installation.log.read_text()
    for path in [installation.home, *installation.home.rglob("*")]:
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path

    whole = installation.run("audit", "verify")
    assert (whole.returncode, whole.stdout.startswith("The audit trail is whole")) == (0, True)
    installation.sql("INSERT INTO registry_vendor (id, name, address, retired) VALUES (9, 'x', '', false)")
    broken = installation.run("audit", "verify", "--json")
    assert broken.returncode == 1
    assert json.loads(broken.stdout)["problems"] == ["Vendor 9 is in the database, but no entry created it."]
