import base64
import time
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from audit import trail
from audit.models import Entry
from surveillance.accounts import middleware
from surveillance.accounts.models import Token
from tests.conftest import PASSWORD


def sign_in(person, password=PASSWORD, **options):
    client = Client(**options)
    client.last = client.post("/account/login/", {"login": person.email.upper(), "password": password})
    return client


def signed_in(client):
    return client.get("/").status_code == 200


def code(secret, ahead_s=0):
    return TOTP(base64.b32decode(secret), 6, SHA1(), 30).generate(int(time.time()) + ahead_s).decode()


def test_signing_in_and_out_is_audited(make_user):
    person = make_user()
    sign_in(person, "wrong")
    sign_in(person).post("/account/logout/")
    assert list(trail.history(person).values_list("action", "actor_id"))[:3] == [
        ("signed out", person.pk),
        ("signed in", person.pk),
        ("sign-in refused", None),
    ]


def test_what_a_stranger_types_is_not_kept(db, client):
    client.post("/account/login/", {"login": "my.password@example.org", "password": "x"})
    assert Entry.objects.get().action == "sign-in refused"
    assert "my.password" not in str(Entry.objects.values().get())


def test_guessing_is_limited_for_an_account_from_any_address(make_user):
    person = make_user()
    for attempt in range(5):
        sign_in(person, "wrong", REMOTE_ADDR=f"127.0.0.{attempt + 2}")
    locked_out = sign_in(person)
    assert "Too many failed" in locked_out.last.text
    assert not signed_in(locked_out)
    assert signed_in(sign_in(make_user()))


def test_a_second_factor_is_asked_for_once_it_is_set_up(transactional_db, make_user, client_as):
    person = make_user("officer")
    client = sign_in(person)
    client.post("/account/reauthenticate/", {"password": PASSWORD})
    secret = client.get("/account/2fa/totp/activate/").context["form"].secret
    assert client.post("/account/2fa/totp/activate/", {"code": code(secret)}, follow=True).status_code == 200

    client = sign_in(person)
    assert client.last.url == "/account/2fa/authenticate/"
    assert "Incorrect code" in client.post(client.last.url, {"code": code(secret, 3000)}).text
    assert not signed_in(client)
    client = sign_in(person)
    client.post(client.last.url, {"code": code(secret)})
    assert signed_in(client)

    client_as().post(f"/people/{person.pk}/second-factor/", {"reason": "Lost phone"})
    assert signed_in(sign_in(person))
    actions = {entry.action for entry in trail.history(person)}
    assert {"added second factor", "sign-in refused", "removed second factor"} <= actions


@pytest.mark.parametrize(("headers", "stays"), [({}, True), ({"HX-Request": "true"}, False)], ids=["clicks", "polls"])
def test_only_a_persons_own_requests_put_off_the_idle_time_out(make_user, monkeypatch, headers, stays):
    client = sign_in(make_user())
    monkeypatch.setattr(middleware, "GRAIN_S", 0)
    for _ in range(2):
        session = Session.objects.get()
        session.expire_date -= timedelta(minutes=20)
        session.save()
        client.get("/", headers=headers)
    assert signed_in(client) == stays


def test_a_token_works_until_it_expires_or_is_revoked(client_as):
    client = client_as("auditor")
    secret = client.post("/account/tokens/new/", {"name": "Script", "days": 30}).context["secret"]
    program, token = Client(headers={"Authorization": f"Bearer {secret}"}), Token.objects.get()
    assert program.get("/api/v1/people/me/").json()["email"] == client.user.email
    assert program.get("/").status_code == 302
    assert secret not in client.get("/account/").text
    assert client_as().post(f"/account/tokens/{token.pk}/revoke/").status_code == 404

    Token.objects.update(expires_at=timezone.now())
    assert program.get("/api/v1/people/me/").status_code == 401
    Token.objects.update(expires_at=token.expires_at)
    assert program.delete(f"/api/v1/tokens/{token.pk}/").status_code == 204
    assert program.get("/api/v1/people/me/").status_code == 401
