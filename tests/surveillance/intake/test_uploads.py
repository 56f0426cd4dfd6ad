import hashlib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from surveillance.intake import corrections, store
from surveillance.intake.models import Procedure, Recording
from surveillance.intake.retention import set_policy
from tests.surveillance.intake.recorder import TEN, after, clip, standings, stored_files, worklist


@pytest.fixture
def upload(api_as, registry):
    officer = api_as("officer")

    def send(name, content, client=officer, **values):
        values = {"file": SimpleUploadedFile(name, content), "room": registry.room.pk, **values}
        return client.post("/api/v1/recordings/", values, format="multipart")

    return send


def content(at=TEN, **options):
    return clip(at, **options)[0].read_bytes()


@pytest.mark.parametrize("in_memory_up_to", [0, 10**8])
def test_an_upload_is_stored_by_its_hash(upload, home, settings, in_memory_up_to):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = in_memory_up_to
    answer = upload("case.mp4", content(), polyp_free=True)
    assert (answer.status_code, answer.data["procedure"]) == (201, Procedure.objects.get().pk)
    assert [path.name for path in stored_files(home)] == [hashlib.sha256(content()).hexdigest()]
    assert (standings(), list(settings.FILE_UPLOAD_TEMP_DIR.iterdir())) == (["pending"], [])
    assert "Test officer" in Procedure.objects.get().polyp_free_by


def test_parts_join_and_copies_and_second_channels_do_not_count(upload):
    answers = [
        upload("V0001.mp4", content()),
        upload("V0001-001.mp4", content(after(seconds=2), seed=2)),
        upload("W0001.mp4", content(seed=2)),
        upload("again.mp4", content()),
        upload("V0001.mp4", content()),
    ]
    assert [answer.data["outcome"] for answer in answers] == ["taken", "taken", "second_channel", "copy", "copy"]
    assert round(Procedure.objects.get().duration_s) == 4


def test_the_time_can_be_given_or_come_from_the_folder(upload):
    upload("a.mp4", content(None), started_at="2026-03-04T10:00")
    upload("V0001.mp4", content(None, seed=2), path="20260304_103000_MVR1\\V0001.mp4")
    assert list(Procedure.objects.order_by("pk").values_list("started_at", flat=True)) == [TEN, after(30)]


def test_the_uploaders_word_does_not_overrule_a_lesion_on_the_worklist(upload):
    worklist("Room 1,2026-03-04 10:00,Colonoscopy,yes")
    upload("case.mp4", content(), polyp_free=True)
    assert standings() == ["lesion"]


def test_the_uploaders_word_does_not_settle_an_ambiguous_match(upload):
    worklist("Room 1,2026-03-04 09:53,Colonoscopy,yes", "Room 1,2026-03-04 10:04,Colonoscopy,no")
    upload("case.mp4", content(), polyp_free=True)
    assert standings() == ["ambiguous"]


def test_a_damaged_upload_says_so_and_the_whole_file_replaces_it(upload):
    assert "cut off" in upload("case.mp4", content()[:9000]).data["summary"]
    upload("case.mp4", content())
    assert standings() == ["unknown_finding"]


def test_refusals_name_the_cause_and_keep_nothing(upload, settings, api_as, registry, home):
    assert "empty" in upload("case.mp4", b"").text
    assert "future" in upload("case.mp4", content(), started_at="2999-01-01T10:00").text
    assert "room" in upload("case.mp4", content(), api_as("officer", sites=[registry.other_site])).data
    set_policy(reserve_gb=store.free_bytes() // store.GB + 50)
    assert "disk is nearly full" in upload("case.mp4", content()).text
    settings.MAX_UPLOAD_GB = 0.00001
    assert "over the limit" in upload("case.mp4", content()).text
    assert (Recording.objects.count(), stored_files(home)) == (0, [])


def test_an_upload_that_dies_halfway_loses_no_statement_when_it_is_sent_again(upload, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(corrections, "state_on_upload", lambda *_, **__: 1 / 0)
        upload("case.mp4", content(), polyp_free=True)
    assert (upload("case.mp4", content(), polyp_free=True).status_code, standings()) == (201, ["pending"])


def test_a_copy_tells_nothing_of_another_sites_procedure(upload, api_as, registry):
    upload("case.mp4", content())
    answer = upload("case.mp4", content(), api_as("officer", sites=[registry.other_site]), room=registry.other_room.pk)
    assert (answer.data["outcome"], answer.data["procedure"], answer.data["recording"]) == ("copy", None, None)
