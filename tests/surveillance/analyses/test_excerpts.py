from unittest.mock import patch

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from surveillance.analyses import excerpts, measuring, running
from surveillance.analyses.models import Event, Excerpt
from surveillance.analyses.tasks import sweep
from surveillance.intake.retention import opt_out
from tests.surveillance.analyses.made import make_procedures
from tests.surveillance.intake.recorder import TEN, clip, stored_files


@pytest.fixture
def procedure(registry):
    return make_procedures(registry.room, TEN, [20], playable=True)[0]


def test_what_was_cut_ahead_is_served_from_storage(procedure):
    analysis = excerpts.current_analysis(procedure)
    for _ in range(2):
        excerpts.prepare(analysis, pictures=[7], clips=[(40, 42)])
    with patch.object(excerpts, "_cut", side_effect=AssertionError):
        assert excerpts.picture_of(analysis, 7)[:2] == b"\xff\xd8"
        assert excerpts.clip_of(analysis, 40, 42)[4:8] == b"ftyp"
    assert Excerpt.objects.count() == 2


def test_a_client_may_ask_for_a_picture_by_the_type_that_the_schema_gives(procedure, api_as):
    url, api = f"/api/v1/procedures/{procedure.pk}/still/", api_as("officer")
    shown, refused = (api.get(url, {"at": at}, HTTP_ACCEPT="image/jpeg") for at in (0, 999))
    assert (shown.status_code, shown["Content-Type"]) == (200, "image/jpeg")
    assert (refused.status_code, refused["Content-Type"]) == (404, "application/json")


def test_a_lost_picture_is_cut_again_and_a_frame_that_is_not_there_is_refused(procedure):
    analysis = excerpts.current_analysis(procedure)
    picture = excerpts.picture_of(analysis, 7)
    default_storage.delete(Excerpt.objects.get().name)
    assert excerpts.picture_of(analysis, 7) == picture
    for frame in (-1, 120):
        with pytest.raises(excerpts.Unavailable):
            excerpts.picture_of(analysis, frame)


def test_pictures_are_erased_with_their_video(procedure, home, django_capture_on_commit_callbacks):
    analysis = excerpts.current_analysis(procedure)
    picture = excerpts.picture_of(analysis, 7)
    default_storage.save(f"pictures/{procedure.video_id}/restored without its row", ContentFile(picture))
    with django_capture_on_commit_callbacks(execute=True):
        opt_out(procedure)
    assert stored_files(home) == []
    excerpts.keep(analysis, {(8,): picture})  # It was being cut as the patient opted out.
    assert (stored_files(home), Excerpt.objects.count()) == ([], 0)


def test_the_sweep_finishes_an_erasure_that_a_crash_interrupted(procedure, home):
    analysis = excerpts.current_analysis(procedure)
    excerpts.picture_of(analysis, 7)
    opt_out(procedure)
    assert len(stored_files(home)) == 1
    with pytest.raises(excerpts.Unavailable):
        excerpts.picture_of(analysis, 7)
    sweep()
    assert stored_files(home) == []


def test_the_worker_stores_the_first_pictures_where_they_cost_little(recorder, monkeypatch):
    order, path = measuring.Order(detect=True, score=False, pictures=True), clip()[0]
    assert measuring.measure([path], order, progress=lambda _: None).pictures == {}
    monkeypatch.setattr(measuring, "PICTURES_SHARE", 10)
    procedure = recorder.record()
    with patch.object(running, "measure", return_value=measuring.measure([path], order, progress=lambda _: None)):
        running.run_pending()
    with patch.object(excerpts, "_cut", side_effect=AssertionError):
        assert {excerpts.picture(procedure, event.pk).content[:2] for event in Event.objects.all()} == {b"\xff\xd8"}
