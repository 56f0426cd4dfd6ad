import base64
import hmac
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from audit import trail
from audit.models import Entry
from surveillance.outbox import sending
from surveillance.outbox.addresses import check_address
from surveillance.outbox.models import Call, Webhook
from surveillance.outbox.tasks import send_waiting_calls
from surveillance.outbox.webhooks import announce, save_webhook
from tests.conftest import free_port


@pytest.fixture
def receiver(settings, db):
    """A real HTTP server on loopback, which answers with its `status`."""
    seen = SimpleNamespace(calls=[], status=204)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            seen.calls.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            self.send_response(seen.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        seen.url = f"http://127.0.0.1:{server.server_port}/hooks"
        settings.WEBHOOK_ADDRESSES = [seen.url]
        yield seen
        server.shutdown()


def later():
    Call.objects.update(next_attempt_at=timezone.now())
    send_waiting_calls()


def is_signed(call, secret):
    signed = f"{call.headers['webhook-id']}.{call.headers['webhook-timestamp']}.".encode() + call.body
    expected = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    return call.headers["webhook-signature"] == f"v1,{base64.b64encode(expected).decode()}"


def test_an_event_arrives_once_signed_with_a_secret_that_is_shown_once(receiver, api_as, client_as, audit_problems):
    api = api_as()
    made = api.post("/api/v1/webhooks/", {"name": "QMS", "url": f"{receiver.url}/t0ken"}).json()
    for _ in range(2):
        announce("alert.opened", {"alert": 7}, key="alert 7")
    later()
    (call,) = receiver.calls
    assert is_signed(call, made["secret"]) and call.path == "/hooks/t0ken"
    assert json.loads(call.body) | {"timestamp": 0} == {"type": "alert.opened", "timestamp": 0, "data": {"alert": 7}}
    own = f"webhooks/{made['id']}/"
    shown = [api.get(f"/api/v1/{own}").text, api.get("/api/v1/webhooks/").text, client_as().get(f"/{own}").text]
    assert not any(made["secret"] in text for text in [*shown, str(Webhook.objects.values())])
    assert not Entry.objects.filter(after__contains="t0ken").exists()

    replaced = api.post(f"/api/v1/{own}secret/").json()["secret"]
    assert api.post(f"/api/v1/{own}test/").status_code == 202
    later()
    assert is_signed(receiver.calls[1], replaced) and not is_signed(receiver.calls[1], made["secret"])
    assert api.delete(f"/api/v1/{own}").status_code == 204
    assert audit_problems() == []


def test_the_pages_add_pause_and_remove_one(receiver, client_as):
    client = client_as()
    refused = client.post("/webhooks/add/", {"name": "QMS", "url": f"{receiver.url}-other"})
    assert "not at or beneath" in refused.text and not Webhook.objects.exists()
    secret = re.search("whsec_[^<]+", client.post("/webhooks/add/", {"name": "QMS", "url": receiver.url}).text)[0]
    page = Webhook.objects.get().get_absolute_url()
    assert "not at or" in client.post(f"{page}change/", {"name": "QMS", "url": f"{receiver.url}-other"}).text
    client.post(f"{page}change/", {"name": "QMS", "url": receiver.url, "paused": "on"})
    client.post(f"{page}test/")
    later()
    assert receiver.calls == []
    client.post(f"{page}change/", {"name": "QMS", "url": receiver.url})
    later()
    assert is_signed(receiver.calls[0], secret) and "webhook.test" in client.get(page).text
    client.post(f"{page}remove/")
    assert "No webhooks yet" in client.get("/webhooks/").text


def test_a_webhook_of_one_site_hears_only_of_that_site(receiver, registry):
    save_webhook(Webhook(), name="North", url=receiver.url, site=registry.site)
    for site in (registry.site.pk, registry.other_site.pk, None):
        announce("alert.opened", {"site": site}, key=f"at {site}", site=site)
    later()
    assert [json.loads(call.body)["data"] for call in receiver.calls] == [{"site": registry.site.pk}]


@pytest.mark.parametrize("status", [302, 307, 500])
def test_a_redirect_or_an_error_is_a_failure_that_is_retried(receiver, status, client_as):
    save_webhook(Webhook(), name="QMS", url=receiver.url)
    announce("alert.opened", {}, key="1")
    receiver.status = status
    later()
    send_waiting_calls()
    assert [call.path for call in receiver.calls] == ["/hooks"]
    assert str(status) in Call.objects.get(sent_at=None).last_error
    assert "1 webhook call has failed" in client_as().get("/").text
    receiver.status = 200
    later()
    assert Call.objects.get().sent_at and len({call.headers["webhook-id"] for call in receiver.calls}) == 1


def test_a_receiver_that_is_down_does_not_hold_up_another(receiver, settings):
    down = f"http://127.0.0.1:{free_port()}"
    settings.WEBHOOK_ADDRESSES = [down, receiver.url]
    save_webhook(Webhook(), name="Down", url=down)
    save_webhook(Webhook(), name="Up", url=receiver.url)
    announce("alert.opened", {}, key="1")
    later()
    assert len(receiver.calls) == 1 and "could not be reached" in Call.objects.get(sent_at=None).last_error


@pytest.mark.parametrize(("where", "arrivals"), [((sending, "_post"), 1), ((trail, "record"), 2)])
def test_a_call_survives_a_crash_before_or_after_sending(receiver, monkeypatch, where, arrivals):
    def die(*args):
        raise SystemExit

    save_webhook(Webhook(), name="QMS", url=receiver.url)
    announce("alert.opened", {}, key="1")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(*where, die)
        send_waiting_calls()
    assert Call.objects.get().sent_at is None
    later()
    assert len(receiver.calls) == arrivals and Call.objects.get().sent_at


def test_an_address_that_is_no_longer_allowed_is_not_called(receiver, settings):
    webhook = save_webhook(Webhook(), name="QMS", url=receiver.url)
    settings.WEBHOOK_ADDRESSES = []
    announce("alert.opened", {}, key="1")
    later()
    assert receiver.calls == [] and "CADEWATCH_WEBHOOKS" in Call.objects.get().last_error
    assert save_webhook(webhook, paused=True).paused


# The guard only reads these addresses: nothing connects to them.
@pytest.mark.parametrize(
    "url",
    [
        "http://hooks.invalid/qa",
        "https://hooks.invalid:8443/qa",
        "https://hooks.invalid:0/qa",
        "https://hooks.invalid.other.invalid/qa",
        "https://hooks.invalid@other.invalid/qa",
        "https://user:secret@hooks.invalid/qa",
        "https://other.invalid\\@hooks.invalid/qa",
        "https://other.invalid#@hooks.invalid/qa",
        "https://hooks.invalid/qa-other",
        "https://hooks.invalid/",
        "https://hooks.invalid/qa/../admin",
        "https://hooks.invalid/qa/%2e%2e%2fadmin",
        "https://hooks.invalid/qa/%252e%252e/admin",
        "https://hooks.invalid/qa/x\r\nHost: other.invalid",
        "https://[hooks.invalid/qa",
        "ftp://hooks.invalid/qa",
        "hooks.invalid/qa",
    ],
)
def test_addresses_outside_the_list_are_refused(url, settings):
    settings.WEBHOOK_ADDRESSES = ["https://hooks.invalid/qa/", "not an address"]
    for allowed in ("https://hooks.invalid/qa", "HTTPS://Hooks.invalid:443/qa/alerts?token=a..b"):
        check_address(allowed)
    with pytest.raises(ValidationError):
        check_address(url)


def test_no_address_is_allowed_by_default(api_as):
    answer = api_as().post("/api/v1/webhooks/", {"name": "QMS", "url": "https://hooks.invalid/qa"})
    assert answer.status_code == 400 and "No webhook address is allowed" in answer.json()["url"][0]
