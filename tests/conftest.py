import itertools
import os
import shutil
import socket
from datetime import UTC, datetime
from email import message_from_bytes, policy
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.core.management.commands import flush
from django.test import Client
from rest_framework.test import APIClient

from audit import checkpoints, signatures, trail, triggers, verification
from surveillance.accounts.models import User
from surveillance.accounts.tokens import issue_token
from surveillance.registry import models as registry_models
from surveillance.registry.deployments import deploy
from surveillance.registry.records import register

PASSWORD = "seven green herons"


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def drop_triggers():
    """What somebody who tampers with the database has to do first."""
    for name in triggers.wanted():
        triggers.drop(name)


def pytest_collection_modifyitems(items):
    for item in items:
        if {"db", "transactional_db", "live_server"} & set(item.fixturenames):
            item.add_marker(pytest.mark.database)
        if item.get_closest_marker("django_db"):
            item.add_marker(pytest.mark.database)
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session", autouse=True)
def flush_past_triggers():
    """Emptying the database between tests needs the append-only triggers gone. The flush reinstalls them."""
    handle = flush.Command.handle
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(flush.Command, "handle", lambda self, **options: drop_triggers() or handle(self, **options))
        yield


@pytest.fixture(autouse=True)
def home(settings, tmp_path_factory):
    """Stored files and checkpoints of this test's own. Keys are shared, being slow to make."""
    folder = tmp_path_factory.mktemp("home")
    settings.MEDIA_ROOT, settings.CHECKPOINTS_DIR = folder / "files", folder / "checkpoints"
    settings.MEDIA_ROOT.mkdir()
    return folder


@pytest.fixture
def make_user(db):
    numbers = itertools.count(1)

    def make(role="administrator", *, sites=(), vendor=None, **values):
        if role == "vendor" and vendor is None:
            vendor = register(registry_models.Vendor, name=f"Invented Vendor {next(numbers)}")
        values = {"email": f"{role}{next(numbers)}@example.org", "name": f"Test {role}", **values}
        user = User(role=role, vendor=vendor, all_sites=not sites, **values)
        user.set_password(PASSWORD)
        trail.save(user, related={"sites": sites})
        return user

    return make


@pytest.fixture
def signer(make_user):
    """An officer who has just given their password."""
    return signatures.identify(make_user("officer"), PASSWORD)


@pytest.fixture
def client_as(make_user):
    """client_as("officer", sites=[site]) is a signed-in client, with its `user`."""

    def sign_in(role="administrator", **values):
        client = Client()
        client.user = make_user(role, **values)
        client.force_login(client.user)
        return client

    return sign_in


@pytest.fixture
def api_as(make_user):
    """api_as("officer", sites=[site]) is an API client that sends a token, with its `user`."""

    def sign_in(role="administrator", **values):
        client = APIClient()
        client.user = make_user(role, **values)
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(client.user, 'test')}")
        return client

    return sign_in


@pytest.fixture
def registry(db):
    """One unit, on version 1.0 in Room 1 at North since 2026, and a version, room and site that are unused."""
    m = registry_models
    made = SimpleNamespace(vendor=register(m.Vendor, name="Acme"))
    made.product = register(m.Product, vendor=made.vendor, name="PolypEye")
    made.version, made.next_version = (
        register(m.SoftwareVersion, product=made.product, name=n) for n in ("1.0", "2.0")
    )
    made.site = register(m.Site, name="North", time_zone="Europe/Berlin")
    made.other_site = register(m.Site, name="South", time_zone="America/New_York")
    made.room = register(m.Room, site=made.site, name="Room 1")
    made.other_room = register(m.Room, site=made.other_site, name="Room 9")
    made.unit = register(m.Unit, product=made.product, serial_number="SN-1")
    (made.deployment,) = deploy(made.unit, made.version, made.room, datetime(2026, 1, 1, tzinfo=UTC)).deployments
    return made


@pytest.fixture
def audit_problems(db):
    """Runs `audit verify`, first signing the head as a commit would have."""

    def verify():
        checkpoints.advance_head()
        return list(verification.problems())

    return verify


@pytest.fixture
def mail_server(settings):
    """A real SMTP server on loopback; gives the list of messages that it has received."""
    from aiosmtpd.controller import Controller

    received = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            received.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    controller = Controller(Handler(), hostname="127.0.0.1", port=free_port(), server_hostname="localhost")
    controller.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = controller.hostname, controller.port
    yield received
    controller.stop()


@pytest.fixture
def browser(transactional_db, monkeypatch):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("Chromium is not installed")
    # Playwright runs an event loop in this thread, which Django would take for asynchronous code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def page(browser):
    """A browser page that fails the test on a script error or a blocked resource."""
    page = browser.new_page(viewport={"width": 1360, "height": 900})
    page.set_default_timeout(60_000)
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    yield page
    page.close()
    assert errors == []


@pytest.fixture
def page_as(page, live_server, client_as):
    """page_as("officer") is the page, signed in. Go to `live_server.url + path` with it."""

    def sign_in(role="administrator", **values):
        session = client_as(role, **values).cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        return page

    return sign_in


@pytest.fixture
def screenshot(page):
    """screenshot("name") holds the page to axe-core's rules, and saves it under $SCREENSHOTS, where that is set."""
    from axe_playwright_python.sync_playwright import Axe

    def save(name):
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)
        violations = Axe().run(page).response["violations"]
        assert [(v["id"], [node["html"][:200] for node in v["nodes"][:3]]) for v in violations] == [], name

    return save
