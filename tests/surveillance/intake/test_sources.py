import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse

from audit import trail
from surveillance.intake.models import Source
from surveillance.intake.sources import add_source, save_source
from tests.surveillance.intake.recorder import standings


def test_a_folder_that_cannot_serve_is_refused(recorder, registry, home):
    inner = recorder.path("inner/file")
    inner.touch()
    for folder, cause in {
        "recordings": "full path",
        recorder.folder / "missing": "No such file",
        inner: "Not a directory",
        home: "own files",
        inner.parent: "Another source",
    }.items():
        with pytest.raises(ValidationError, match=cause):
            add_source(name="Second", room=registry.other_room, folder=str(folder))


def test_withdrawing_the_declaration_stops_its_procedures_counting(recorder):
    recorder.record()
    recorder.source.polyp_free_only = False
    save_source(recorder.source, "Ticked by mistake")
    assert standings() == ["unknown_finding"]


def test_a_retired_source_is_not_scanned(recorder):
    recorder.source.retired = True
    save_source(recorder.source)
    recorder.write("case.mp4")
    assert recorder.scan() == 0


def test_an_administrator_adds_a_source_and_sets_its_schedule(client_as, registry, tmp_path):
    client = client_as()
    values = {"name": "Tower", "room": registry.room.pk, "folder": tmp_path, "scan_every_minutes": 5}
    values |= {"settle_s": 30, "clock_ahead_s": 0, "silent_after_hours": 96}
    assert "Not scanned yet" in client.post(reverse("intake:add-source"), values, follow=True).text
    source = Source.objects.get()
    client.post(reverse("intake:change-source", args=[source.pk]), values | {"scan_every_minutes": 60})
    entry = trail.history(source).first()
    assert (entry.actor_id, entry.differences) == (client.user.pk, [("scan_every_minutes", 5, 60)])


def test_sources_in_the_api(api_as, registry, tmp_path, django_capture_on_commit_callbacks):
    values = {"name": "Tower", "room": registry.room.pk, "folder": str(tmp_path)}
    assert api_as(sites=[registry.other_site]).post("/api/v1/sources/", values).status_code == 400
    address = f"/api/v1/sources/{api_as().post('/api/v1/sources/', values).data['id']}/"
    assert api_as().patch(address, {"settle_s": 5}).data["folder"] == str(tmp_path)
    with django_capture_on_commit_callbacks(execute=True):
        assert api_as("officer").post(f"{address}scan/").status_code == 202
    shown = api_as("officer").get(address).data
    assert (shown["settle_s"], shown["folder"], bool(shown["scanned_at"])) == (5, "", True)
