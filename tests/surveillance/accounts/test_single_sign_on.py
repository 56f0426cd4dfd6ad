"""OpenID Connect, against a small provider on loopback."""

import base64
import hashlib
import json
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
import pytest
import requests
from cryptography.hazmat.primitives.asymmetric import rsa
from django.test import Client

from audit import trail
from surveillance.accounts.models import User
from surveillance.accounts.people import change_person, invite


class Provider(BaseHTTPRequestHandler):
    key = rsa.generate_private_key(65537, 2048)

    def do_GET(self):
        url, issuer = urlsplit(self.path), self.server.issuer
        if url.path == "/authorize":
            asked = self.server.asked = dict(parse_qsl(url.query))
            self.answer(
                {}, 302, Location=f"{asked['redirect_uri']}?{urlencode({'code': 'c', 'state': asked['state']})}"
            )
        elif url.path == "/userinfo":
            self.answer(self.server.claims)
        else:
            paths = {"authorization_endpoint": "authorize", "token_endpoint": "token", "userinfo_endpoint": "userinfo"}
            self.answer(
                {"issuer": issuer, "jwks_uri": f"{issuer}/keys"} | {k: f"{issuer}/{v}" for k, v in paths.items()}
            )

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).rstrip(b"=")
        if (sent["client_secret"], challenge.decode()) != ("s3cret", self.server.asked["code_challenge"]):
            return self.answer({"error": "invalid_grant"}, 400)
        claims = {"iss": self.server.issuer, "aud": "cadewatch", "exp": int(time.time()) + 60} | self.server.claims
        return self.answer({"access_token": "t", "id_token": jwt.encode(claims, self.key, "RS256")})

    def answer(self, values, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(values).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def sign_on(db, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), Provider)
    server.issuer = f"http://127.0.0.1:{server.server_port}"
    Thread(target=server.serve_forever, args=[0.01]).start()
    options = {"server_url": server.issuer, "oauth_pkce_enabled": True}
    app = {"provider_id": "sso", "name": "North", "client_id": "cadewatch", "secret": "s3cret", "settings": options}
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}

    def run(**claims):
        server.claims = {"sub": "17", "email": "An@example.org", "email_verified": True} | claims
        client = Client()
        assert "Sign in with North" in client.get("/account/login/").text
        at_provider = requests.get(client.post("/account/oidc/sso/login/").url, allow_redirects=False, timeout=10)
        assert client.get(at_provider.headers["Location"]).status_code < 500
        return client.get("/api/v1/people/me/").json().get("email")

    yield run
    server.shutdown()
    server.server_close()


@pytest.fixture
def invited(make_user):
    make_user("administrator")
    return invite(name="An", email="an@example.org", role="officer")


def test_an_invited_person_signs_in_and_is_then_known_by_identity(sign_on, invited, audit_problems):
    assert sign_on() == "an@example.org"
    assert sign_on(email="new.name@example.org") == "an@example.org"
    assert [entry.action for entry in trail.history(invited)][:3] == ["signed in", "signed in", "linked single sign-on"]
    assert audit_problems() == []


@pytest.mark.parametrize(
    "claims", [{"email": "stranger@example.org"}, {"email_verified": False}, {"aud": "another application"}]
)
def test_others_are_refused_and_get_no_account(sign_on, invited, claims):
    assert sign_on(**claims) is None
    assert User.objects.count() == 2


def test_a_second_identity_with_the_same_address_is_refused(sign_on, invited):
    assert sign_on()
    assert sign_on(sub="18") is None


def test_a_closed_account_is_refused(sign_on, invited):
    assert sign_on()
    change_person(invited, is_active=False)
    assert sign_on() is None
