import os
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse

from audit import trail
from surveillance.intake import retention, store
from surveillance.intake.corrections import correct, split
from surveillance.intake.models import HoldKind, StoragePolicy, Video
from surveillance.intake.tasks import purge_videos
from tests.surveillance.intake.recorder import after, standings, stored_files


def age(days):
    for video in Video.objects.all():
        video.received_at -= timedelta(days=days)
        trail.save(video)


def test_video_that_cannot_count_is_purged_sooner(recorder, home, audit_problems):
    recorder.record()
    correct([recorder.record("b.mp4", after(30))], "A polyp", polyp_free="no")
    kept = []
    for days in (59, 2, 303, 2):
        age(days)
        purge_videos()
        kept.append(len(stored_files(home)))
    assert (kept, standings(), audit_problems()) == ([2, 1, 1, 0], ["erased", "lesion"], [])


def test_a_hold_on_either_patient_keeps_a_split_recording(recorder, home):
    second = split(recorder.record(seconds=4), 2, "Two patients")
    hold = retention.place_hold(second, HoldKind.DISPUTE, "The vendor disputes it")
    age(400)
    assert (retention.purge_expired(), len(stored_files(home))) == (0, 1)
    retention.release_hold(hold)
    assert (retention.purge_expired(), stored_files(home)) == (1, [])
    with pytest.raises(ValidationError, match="no video"):
        retention.place_hold(second, HoldKind.STUDY, "Too late")


def test_an_opt_out_overrides_a_hold_and_nothing_of_it_is_kept_again(recorder, home, audit_problems):
    procedure = recorder.record("V0001.mp4")
    retention.place_hold(procedure, HoldKind.STUDY, "Reader study")
    retention.opt_out(procedure)
    assert stored_files(home) == []
    recorder.write("backup/V0001.mp4")
    recorder.record("V0001-001.mp4", after(seconds=2), seed=2)
    assert (stored_files(home), standings(), audit_problems()) == ([], ["erased"], [])
    assert recorder.path("V0001.mp4").exists()


def test_an_erasure_that_a_crash_interrupted_is_finished(recorder, home, monkeypatch):
    procedure = recorder.record()
    with monkeypatch.context() as patch:
        patch.setattr(store, "remove_erased_files", lambda: None)
        retention.opt_out(procedure)
    assert len(stored_files(home)) == 1
    purge_videos()
    assert stored_files(home) == []


def test_abandoned_scratch_copies_are_removed(db, settings, tmp_path):
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path
    (tmp_path / "recording-old").mkdir()
    for name in ("recording-old/content", "old.upload.mp4", "arriving.upload.mp4"):
        (tmp_path / name).touch()
    for name in ("recording-old", "old.upload.mp4"):
        os.utime(tmp_path / name, (0, 0))
    store.remove_abandoned_files()
    assert [path.name for path in tmp_path.iterdir()] == ["arriving.upload.mp4"]


def test_a_stored_file_whose_record_never_committed_is_removed(recorder, home, tmp_path):
    recorded, lost = recorder.record().video.parts()[0].sha256, "ab" * 32
    (tmp_path / "content").write_bytes(b"pictures")
    store.keep(tmp_path / "content", lost)
    store.remove_abandoned_files()
    assert len(stored_files(home)) == 2
    for sha256 in (recorded, lost):
        store.note_of(sha256).touch()
        os.utime(store.note_of(sha256), (0, 0))
    store.remove_abandoned_files()
    assert (len(stored_files(home)), list(store.check_stored_files())) == (1, [])


def test_the_policy_is_set_in_the_browser_and_the_api(client_as, api_as, audit_problems):
    values = {"keep_days": 100, "keep_excluded_days": 10, "reserve_gb": 1}
    assert "100 days" in client_as().post(reverse("intake:change-storage"), values, follow=True).text
    assert "not kept longer" in api_as().patch("/api/v1/storage/policy/", {"keep_days": 5}).text
    assert api_as().patch("/api/v1/storage/policy/", {"keep_days": 50}).data == values | {"keep_days": 50}
    assert (StoragePolicy.objects.get().keep_days, audit_problems()) == (50, [])


def test_holds_and_opt_outs_in_the_api(recorder, api_as, home):
    procedure, api = recorder.record(), api_as("officer")
    hold = api.post("/api/v1/holds/", {"procedure": procedure.pk, "kind": "study", "reason": "Reader study"}).data
    assert api.get("/api/v1/holds/", {"released_at__isnull": True}).data["count"] == 1
    assert api.post(f"/api/v1/holds/{hold['id']}/release/", {"reason": "Done"}).data["released_at"]
    assert api.post(f"/api/v1/procedures/{procedure.pk}/opt-out/").data["video_erased_at"]
    assert stored_files(home) == []
