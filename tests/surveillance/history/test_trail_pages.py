import csv
import io

from audit import trail
from audit.models import Entry


def rename(api, registry):
    api.patch(f"/api/v1/rooms/{registry.room.pk}/", {"name": "<b>Suite</b>", "reason": "=Rebuilt"})


def test_a_records_page_shows_its_history(registry, api_as, client_as):
    api = api_as(name="Ada Admin")
    rename(api, registry)
    page = client_as("reviewer").get(registry.room.get_absolute_url()).text
    for text in (
        "Ada Admin",
        "<del>Room 1</del> → &lt;b&gt;Suite&lt;/b&gt;",
        "Reason: =Rebuilt",
        f"site #{registry.site.pk}</a>",
    ):
        assert text in page


def test_the_trail_is_searched_and_filtered(registry, api_as, client_as):
    rename(api_as(), registry)
    auditor = client_as("auditor")
    for query in ("search=rebuilt+suite", "channel=api", "subject_type=registry.room&action=changed"):
        assert [entry.reason for entry in auditor.get(f"/trail/?{query}").context["page"]] == ["=Rebuilt"]
        (found,) = auditor.get(f"/api/v1/trail/?{query}").json()["results"]
        assert (found["before"]["name"], found["after"]["name"]) == ("Room 1", "<b>Suite</b>")
    assert "No entries" in auditor.get("/trail/?until=2001-01-01").text


def test_an_export_holds_the_chain_and_is_itself_audited(registry, client_as):
    trail.record("noted", reason="=1+1")
    auditor = client_as("auditor")
    rows = list(csv.DictReader(io.StringIO(auditor.get("/trail/export.csv").getvalue().decode("utf-8-sig"))))
    assert [row["previous_hash"] for row in rows[1:]] == [row["hash"] for row in rows[:-1]]
    assert not any(row["reason"].startswith("=") for row in rows)
    entry = Entry.objects.first()
    assert (entry.action, entry.actor_id, entry.values_after["rows"]) == ("exported", auditor.user.pk, len(rows))


def test_a_long_trail_is_searched_to_its_start_a_stretch_at_a_time(page_as, live_server, screenshot, monkeypatch):
    monkeypatch.setattr("surveillance.history.views.SEARCHED_AT_ONCE", 4)
    monkeypatch.setattr("surveillance.pages.lists.PAGE_SIZE", 2)
    for number in range(16):
        trail.record("noted", reason=f"needle {number}" if number in (0, 11, 12, 13, 14) else "hay")
    page = page_as("auditor")
    page.set_viewport_size({"width": 1280, "height": 1600})
    page.goto(f"{live_server.url}/trail/?search=needle")
    page.get_by_text("The search has reached the first entry.").wait_for()
    assert page.locator(".reason").all_inner_texts() == [f"Reason: needle {number}" for number in (14, 13, 12, 11, 0)]
    screenshot("trail-search")
