import pytest
from django.core.management import call_command

from cadewatch import serving
from tests.program import cadewatch


def test_an_https_address_passes_the_deployment_check(tmp_path):
    production = {"CADEWATCH_HOME": str(tmp_path / "home"), "CADEWATCH_URL": "https://cadewatch.example.org"}
    production |= {f"CADEWATCH_OIDC_{name}": "https://id.example.org" for name in ("ISSUER", "CLIENT_ID", "SECRET")}
    result = cadewatch("manage", "check", "--deploy", "--fail-level", "WARNING", **production)
    assert (result.returncode, result.stderr) == (0, "")


def test_an_address_without_a_scheme_is_refused(tmp_path):
    result = cadewatch("serve", "--port=0", CADEWATCH_HOME=str(tmp_path), CADEWATCH_URL="cadewatch.example.org")
    assert (result.returncode, result.stderr.startswith("cadewatch: CADEWATCH_URL must be")) == (2, True)


def test_verifying_a_folder_that_is_no_home_is_refused(tmp_path):
    result = cadewatch("audit", "verify", CADEWATCH_HOME=str(tmp_path / "typo"))
    assert (result.returncode, "no installation" in result.stderr) == (2, True)
    assert not (tmp_path / "typo").exists()


def test_other_machines_are_not_served_in_the_clear(monkeypatch):
    monkeypatch.setattr(serving.socket, "create_server", lambda *a, **k: pytest.fail("It opened a socket."))
    with pytest.raises(serving.ServingError, match="unencrypted"):
        serving.serve("0.0.0.0", 0)


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")
