import re
from io import StringIO

import pytest
from django.core.management import call_command
from django.test import Client

from audit import trail
from surveillance.accounts.first_run import setup_path
from surveillance.accounts.models import User
from tests.conftest import PASSWORD

NEW_PASSWORD = "a quiet violet kettle"
INVITATION = {"name": "Nguyễn Thị An", "email": "An@Example.org", "role": "officer"}


def link_in(text):
    return re.search(r"/account/password/reset/key/[\w-]+/", text)[0]


def choose_password(link):
    client = Client()
    form_url = client.get(link).get("Location", link)
    client.post(form_url, {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD})
    return client


def signed_in(client):
    return client.get("/").status_code == 200


def test_an_invitation_is_mailed_and_works_once(transactional_db, client_as, mail_server, audit_problems):
    page = client_as().post("/people/invite/", INVITATION, follow=True)
    (message,) = mail_server
    link = link_in(message.get_content())
    assert message["To"] == "an@example.org"
    assert link not in page.text
    assert signed_in(choose_password(link))
    assert not signed_in(choose_password(link))
    person = User.objects.get(email="an@example.org")
    assert person.check_password(NEW_PASSWORD)
    actions = [entry.action for entry in trail.history(person)]
    assert actions == ["signed in", "set password", "sent invitation", "invited"]
    assert audit_problems() == []


def test_without_mail_only_an_unused_accounts_link_is_shown(client_as, settings):
    settings.MAIL_CONFIGURED, administrator = False, client_as()
    assert signed_in(choose_password(link_in(administrator.post("/people/invite/", INVITATION).text)))
    person = User.objects.get(role="officer")
    assert trail.history(person).filter(action="revealed password link", actor_id=administrator.user.pk).exists()
    refusal = administrator.post(f"/people/{person.pk}/link/").text
    assert "No mail server" in refusal
    assert "/reset/key/" not in refusal


def test_the_operator_can_print_a_link(make_user):
    output = StringIO()
    call_command("password_link", make_user().email, stdout=output)
    assert signed_in(choose_password(link_in(output.getvalue())))


@pytest.mark.parametrize("asked_by", ["administrator", "themselves"])
def test_a_reset_link_goes_to_its_owner_and_ends_old_sessions(transactional_db, client_as, mail_server, asked_by):
    officer = client_as("officer")
    if asked_by == "administrator":
        client_as().post(f"/people/{officer.user.pk}/link/")
    else:
        for address in (officer.user.email, "stranger@example.org"):
            assert Client().post("/account/password/reset/", {"email": address}).status_code == 302
    (message,) = mail_server
    assert message["To"] == officer.user.email
    assert signed_in(choose_password(link_in(message.get_content())))
    assert not signed_in(officer)


def test_an_administrator_can_set_neither_password_nor_address(api_as, make_user):
    api, officer = api_as(), make_user("officer")
    url = f"/api/v1/people/{officer.pk}/"
    assert api.patch(url, {"email": "me@example.org"}).status_code == 400
    assert api.patch(url, {"password": NEW_PASSWORD, "name": "Renamed"}).data["name"] == "Renamed"
    assert User.objects.get(pk=officer.pk).check_password(PASSWORD)


def test_closing_an_account_ends_its_sessions_and_tokens(client_as, api_as):
    officer = api_as("officer")
    browser = Client()
    browser.force_login(officer.user)
    client_as().post(f"/people/{officer.user.pk}/edit/", {"name": "Left", "role": "officer"})
    assert not signed_in(browser)
    assert officer.get("/api/v1/sites/").status_code == 401


@pytest.mark.parametrize("change", ["is_active", "role", "sites"])
def test_the_last_administrator_stays(api_as, registry, change):
    api, values = api_as(), {"is_active": False, "role": "auditor", "sites": [registry.site.pk]}
    assert "no administrator" in api.patch(f"/api/v1/people/{api.user.pk}/", {change: values[change]}).text
    assert api.get("/api/v1/people/").status_code == 200


def test_limiting_to_sites_is_audited(client_as, make_user, registry):
    person = make_user("reviewer")
    values = {
        "name": person.name,
        "role": "reviewer",
        "sites": [registry.site.pk],
        "is_active": "on",
        "reason": "Moved",
    }
    client_as().post(f"/people/{person.pk}/edit/", values)
    entry = trail.history(person).first()
    assert entry.differences == [("all_sites", True, False), ("sites", [], [registry.site.pk])]
    assert entry.reason == "Moved"


@pytest.mark.parametrize(
    ("values", "cause"), [({"role": "vendor"}, "Choose a vendor"), ({"email": "TAKEN@example.org"}, "already exists")]
)
def test_a_bad_invitation_names_its_cause(client_as, api_as, values, cause):
    client = client_as(email="taken@example.org")
    assert cause in client.post("/people/invite/", INVITATION | values).text
    assert cause in api_as().post("/api/v1/people/", INVITATION | values).text


def test_the_first_administrator_needs_the_consoles_link_and_a_good_password(db, client):
    link, values = setup_path(), {"name": "Ada", "email": "ada@example.org"}
    good = values | {"password": PASSWORD, "again": PASSWORD}
    assert "no administrator yet" in client.get("/", follow=True).text
    assert client.post("/setup/guess/", good).status_code == 404
    assert "too short" in client.post(link, values | {"password": "short", "again": "short"}).text
    client.post(link, good)
    assert client.get("/people/").status_code == 200
    assert Client().get(link).status_code == 404
    assert setup_path() is None
