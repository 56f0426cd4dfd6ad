"""What an operator's tools see: probes, metrics, logs and limits."""

import json
import logging
from datetime import timedelta

import pytest
from django.core.cache import caches
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from cadewatch import limits
from cadewatch.celery import app, heartbeat
from cadewatch.logs import JsonLines, TextLines
from surveillance.outbox.models import Mail
from surveillance.pages import layout
from tests.surveillance.analyses.made import make_procedures

PROMETHEUS = {"HTTP_ACCEPT": "text/plain;version=0.0.4"}


def test_probes_need_no_sign_in_tls_or_known_host(db, settings, tmp_path):
    settings.SECURE_SSL_REDIRECT = True
    probe = Client(HTTP_HOST="container:8000")
    assert probe.get("/readyz").json() == {"ready": True, "database": True, "broker": True, "storage": True}
    settings.KEYS_DIR = tmp_path / "unmounted"
    answer = probe.get("/readyz")
    assert (answer.status_code, answer.json()["storage"], probe.get("/healthz").status_code) == (503, False, 200)


def test_metrics_are_for_those_who_oversee_every_site(api_as, registry):
    clients = (
        Client(),
        api_as("vendor"),
        api_as("reviewer"),
        api_as("officer", sites=[registry.site]),
        api_as("auditor"),
    )
    assert [one.get("/api/v1/metrics/", **PROMETHEUS).status_code for one in clients] == [401, 403, 403, 403, 200]


def test_metrics_show_what_waits(api_as, registry, django_assert_max_num_queries):
    make_procedures(registry.room, timezone.now() - timedelta(days=9), [10, 20])
    Mail.objects.create(key="1", recipient="a@example.org", queued_at=timezone.now() - timedelta(hours=1))
    heartbeat()
    auditor = api_as("auditor")
    with django_assert_max_num_queries(12):
        text = auditor.get("/api/v1/metrics/", **PROMETHEUS).text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    found = {(one.name.removeprefix("cadewatch_"), *one.labels.values()): one.value for one in samples}
    assert (found["procedures", "none"], found["analyses", "done"], found["analyses", "failed"]) == (2, 2, 0)
    assert (found["mail_waiting",], found["mail_wait_seconds",]) == (1, pytest.approx(3600, abs=60))
    assert found["heartbeat_timestamp_seconds",] == pytest.approx(timezone.now().timestamp(), abs=60)


@pytest.mark.parametrize("formatter", [JsonLines(), TextLines()])
def test_logs_name_the_route_and_the_fault_but_no_patient(client_as, caplog, monkeypatch, formatter):
    def fail():
        raise FileNotFoundError(2, "No such file", "/recorder/20260304_Doe_Jane/V0001.mp4")

    monkeypatch.setattr(layout, "steps", [layout.Step(1, "", "", "overview", fail)])
    caplog.set_level(logging.INFO, "cadewatch")
    client = client_as()
    client.raise_request_exception = False
    assert client.get("/?search=Doe").status_code == 500
    client.get("/account/password/reset/key/1-Doe/")
    lines = [formatter.format(record) for record in caplog.records]
    assert [line for line in lines if "Doe" in line] == []
    assert "FileNotFoundError: No such file" in lines[0] and " in fail" in lines[0]
    assert "account/password/reset/key" in lines[-1]
    if isinstance(formatter, JsonLines):
        assert json.loads(lines[1]).items() >= {"status": 500, "method": "GET", "route": ""}.items()


def test_too_many_requests_are_refused_for_one_person_and_one_minute(client_as, api_as, settings, monkeypatch):
    minute = timezone.now().timestamp() // 60 * 60
    monkeypatch.setattr(limits.time, "time", lambda: minute + 45)
    caches["requests"].clear()
    settings.REQUESTS_PER_MINUTE = 2
    busy, other, script = client_as(), client_as(), api_as()
    assert [busy.get("/").status_code for _ in range(3)] == [200, 200, 429]
    assert "The limit is 2 requests a minute. Try again in 15 s." in busy.get("/").text
    assert other.get("/").status_code == 200
    *_, refused = (script.get("/api/v1/", HTTP_X_FORWARDED_FOR=f"10.0.0.{number}") for number in range(3))
    assert (refused.status_code, refused["Retry-After"], "limit" in refused.json()["detail"]) == (429, "15", True)
    monkeypatch.setattr(limits.time, "time", lambda: minute + 60)
    assert busy.get("/").status_code == 200


def test_a_large_body_is_refused_unread(api_as, db):
    """Reading the stated length would fail, since the test client sends no such body."""
    large = {"CONTENT_LENGTH": str(33 * 10**6)}
    assert "over the limit of 32 MB" in Client().post("/account/login/", **large).text
    assert api_as().post("/api/v1/worklist/import/", **large).status_code == 413
    assert "limit of 64 GB" in api_as().post("/api/v1/recordings/", CONTENT_LENGTH=str(65 * 10**9)).json()["detail"]


def test_every_sweep_is_scheduled_and_none_waits_behind_analyses(settings):
    app.loader.import_default_modules()
    scheduled = {entry["task"] for entry in settings.CELERY_BEAT_SCHEDULE.values()}
    assert {name for name in app.tasks if name.endswith(".sweep")} <= scheduled <= set(app.tasks)

    def queue_of(name):
        return app.amqp.router.route(app.tasks[name]._get_exec_options().copy(), name)["queue"].name

    assert queue_of("surveillance.analyses.tasks.analyze_waiting") == "analyses"
    assert [name for name in scheduled if queue_of(name) == "analyses"] == []
