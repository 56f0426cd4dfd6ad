import os

import pytest
from django.core.exceptions import ValidationError

from surveillance.intake import scanning
from surveillance.intake.models import Trouble
from surveillance.intake.sources import add_source
from tests.surveillance.intake.recorder import after


def test_a_source_stays_inside_what_the_operator_allows(registry, settings, tmp_path):
    allowed, beside = tmp_path / "recorders", tmp_path / "recorders-2"
    (allowed / "room").mkdir(parents=True)
    beside.mkdir()
    (allowed / "link").symlink_to(beside)
    settings.SOURCE_FOLDERS = [f"{allowed}/"]
    for outside in (beside, tmp_path, allowed / "link", f"{allowed}/../recorders-2", tmp_path / "missing"):
        with pytest.raises(ValidationError, match="allows sources only in"):
            add_source(name="Recorder", room=registry.room, folder=str(outside))
    with pytest.raises(ValidationError, match="no S3 server"):
        add_source(name="Recorder", room=registry.room, folder="s3://recorders")
    assert add_source(name="Recorder", room=registry.room, folder=str(allowed / "room")).pk


def test_a_folder_that_has_become_a_link_to_elsewhere_is_not_read(recorder, settings, tmp_path):
    recorder.write("case.mp4")
    settings.SOURCE_FOLDERS = [str(allowed := tmp_path / "allowed")]
    allowed.mkdir()
    (allowed / "room").symlink_to(recorder.folder)
    type(recorder.source).objects.update(folder=str(allowed / "room"))
    assert (recorder.scan(), recorder.source.trouble) == (0, Trouble.UNREACHABLE)


def test_a_file_that_meets_a_fault_of_ours_blocks_no_other(recorder, monkeypatch):
    recorder.write("a.mp4")
    recorder.write("b.mp4", after(30))
    receive = scanning.receive
    with monkeypatch.context() as patch:
        patch.setattr(
            scanning, "receive", lambda file, path, *rest: 1 / 0 if path == "a.mp4" else receive(file, path, *rest)
        )
        assert recorder.scan() == 1
    assert recorder.scan() == 1


def test_a_file_dated_centuries_ahead_is_taken_once(recorder):
    recorder.write("case.mp4")
    os.utime(recorder.path("case.mp4"), (0, 10**10))
    assert (recorder.scan(), recorder.scan()) == (1, 0)
