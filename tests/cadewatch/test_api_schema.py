import re
from io import StringIO

from django.core.management import call_command

from surveillance.registry.models import Vendor
from surveillance.registry.records import register


def test_the_schema_is_valid_and_has_no_guessed_part(db):
    schema = StringIO()
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=schema)
    assert "/api/v1/deployments/upgrade/" in schema.getvalue()


def test_the_reference_page_is_drawn_from_this_server_alone(page_as, live_server, screenshot):
    page, asked = page_as("auditor"), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{live_server.url}/api/v1/docs/")
    page.get_by_role("link", name="deployments", exact=True).wait_for()
    screenshot("api")
    assert [url for url in asked if not re.match(f"data:|{live_server.url}/", url)] == []


def test_lists_are_paged_filtered_and_searched(api_as):
    for name in ("Alpha", "Beta", "Gamma"):
        register(Vendor, name=name, retired=name == "Beta")
    api = api_as("auditor")

    def names(query):
        return [vendor["name"] for vendor in api.get(f"/api/v1/vendors/?{query}").data["results"]]

    assert names("page_size=2&page=2") == ["Gamma"]
    assert names("retired=true") == ["Beta"]
    assert names("search=alp") == ["Alpha"]
