"""Walks every address as every role. A new address without a rule fails here."""

import re

import pytest
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, path, resolve
from django.utils.regex_helper import normalize

from surveillance.access.rules import PUBLIC, Role, rule_of

# Stated here a second time, so that widening a rule by mistake fails too.
OPEN_TO_ALL = r"/setup/|/account/(login|logout|inactive|signup|password/reset|2fa/authenticate|oidc)/"
ONES_OWN = rf"{OPEN_TO_ALL}|/account/|/api/v1/tokens/|/reports/check/|/api/v1/seals/verify/"
OPEN_TO_VENDORS = rf"{ONES_OWN}|/$|/api/v1/($|schema/|docs/|people/me/|vendor/|seals/)|/reports/(portal|check|seal)/"
SAMPLES = ["1", "csv", "registry", "00000000-0000-0000-0000-000000000001"]


def addresses(resolver=None, prefix="/"):
    for entry in (resolver or get_resolver()).url_patterns:
        regex = entry.pattern.regex
        (template, names), *_ = normalize(regex.pattern)
        part = next(filter(regex.search, (template % dict.fromkeys(names, sample) for sample in SAMPLES)))
        if isinstance(entry, URLResolver):
            yield from addresses(entry, prefix + part)
        else:
            yield prefix + part


def test_every_address_has_a_rule():
    found = list(addresses())
    assert len(found) > 100
    assert [url for url in found if rule_of(resolve(url).func) is None] == []


def test_only_signing_in_is_public(db):
    for url in addresses():
        if re.match(OPEN_TO_ALL, url):
            assert Client().get(url).status_code in (200, 302, 404, 405), url
            continue
        for response in (Client().get(url), Client().post(url)):
            assert response.status_code == 401 or response.url.startswith("/account/login/"), url


@pytest.mark.parametrize("limited", [False, True], ids=["all sites", "one site"])
@pytest.mark.parametrize("role", Role.values)
def test_each_role_gets_what_its_rules_grant_and_no_more(role, limited, client_as, registry):
    client = client_as(role, sites=[registry.site] if limited else [])
    for url in addresses():
        rule = rule_of(resolve(url).func)
        if rule is PUBLIC or url == "/admin/logout/":
            continue
        for method in ("GET", "POST", "DELETE"):
            permitted = rule.permits(client.user, method)
            if role == "vendor":
                assert not permitted or re.match(OPEN_TO_VENDORS, url), url
            if role == "auditor" and method != "GET":
                assert not permitted or re.match(ONES_OWN, url), url
            if method == "DELETE" and permitted:
                continue
            status = client.generic(method, url).status_code
            # The admin also answers 403 for a record that cannot be deleted.
            assert (status != 403 or url.startswith("/admin/")) if permitted else status == 403, (method, url, status)
            assert status < 500, (method, url)


def forgotten(request):
    return HttpResponse("secret")


def test_a_view_without_a_rule_is_refused(client_as, settings):
    class Urls:
        urlpatterns = [path("forgotten/", forgotten), *get_resolver().url_patterns]

    settings.ROOT_URLCONF = Urls
    assert client_as("administrator").get("/forgotten/").status_code == 403
