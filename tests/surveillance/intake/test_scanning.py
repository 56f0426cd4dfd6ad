import hashlib
import os
import shutil
from datetime import timedelta

import pytest
from django.utils import timezone

from surveillance.intake import folders, store
from surveillance.intake.models import Arrival, Outcome, Procedure, Recording, Source, Trouble
from surveillance.intake.retention import set_policy
from surveillance.intake.tasks import scan_due_sources
from surveillance.outbox.models import Mail
from tests.surveillance.intake.recorder import TEN, Recorder, after, clip, standings, stored_files


@pytest.fixture
def patient(registry, tmp_path):
    """A recorder whose files must hold still, as by default."""
    return Recorder(tmp_path / "patient", registry.room, polyp_free_only=True)


def let_time_pass(**amount):
    for arrival in Arrival.objects.all():
        arrival.still_since -= timedelta(**amount)
        arrival.save()


def test_a_file_is_stored_by_its_hash_and_left_as_it_was(recorder, registry, home, audit_problems):
    recorder.write("case.mp4")
    path = recorder.path("case.mp4")
    content, before = path.read_bytes(), path.stat().st_mtime_ns
    assert recorder.scan() == 1
    (stored,) = stored_files(home)
    assert (stored.name, stored.read_bytes()) == (hashlib.sha256(content).hexdigest(), content)
    assert (path.read_bytes(), path.stat().st_mtime_ns, list(recorder.folder.iterdir())) == (content, before, [path])
    procedure = Procedure.objects.get()
    assert (procedure.started_at, procedure.deployment, procedure.exclusion) == (TEN, registry.deployment, "pending")
    assert audit_problems() == []


def test_a_file_written_in_bursts_is_one_whole_procedure(patient):
    content = clip()[0].read_bytes()
    for start in range(0, len(content), len(content) // 4 + 1):
        with patient.path("V0001.mp4").open("ab") as file:
            file.write(content[start : start + len(content) // 4 + 1])
        assert patient.scan() == patient.scan() == 0
        let_time_pass(seconds=20)
    let_time_pass(seconds=20)
    assert [patient.scan() for _ in range(4)] == [1, 0, 0, 0]
    assert (Recording.objects.get().size, standings()) == (len(content), ["pending"])


def test_an_old_modification_time_does_not_make_a_file_still(patient):
    patient.path("half.mp4").write_bytes(clip()[0].read_bytes()[:9000])
    os.utime(patient.path("half.mp4"), (0, 0))
    assert (patient.scan(), standings()) == (0, [])


def test_no_part_is_taken_while_another_is_written(patient):
    patient.write("V0001.mp4")
    patient.scan()
    let_time_pass(minutes=1)
    patient.write("V0001-001.mp4", after(seconds=2), seed=2)
    assert patient.scan() == 0
    let_time_pass(minutes=1)
    assert (patient.scan(), standings()) == (2, ["pending"])


def test_a_file_that_changes_while_it_is_copied_is_not_taken(recorder, monkeypatch):
    recorder.write("case.ts")
    copy = shutil.copyfile

    def copy_while_writing(source, target):
        copy(source, target)
        with source.open("ab") as file:
            file.write(b"\xff" * 188)

    monkeypatch.setattr(shutil, "copyfile", copy_while_writing)
    assert (recorder.scan(), standings()) == (0, [])


def test_a_busy_file_is_tried_again_and_blocks_no_other(recorder, monkeypatch):
    recorder.write("a.mp4")
    recorder.write("b.mp4", after(30))
    copy = shutil.copyfile

    def locked(source, target):
        if source.name == "a.mp4":
            raise PermissionError(13, "Sharing violation", str(source))
        copy(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", locked)
        assert (recorder.scan(), recorder.source.trouble) == (1, "")
        let_time_pass(hours=2)
        assert (recorder.scan(), recorder.source.trouble) == (0, Trouble.UNREADABLE)
    assert (recorder.scan(), recorder.source.trouble, len(standings())) == (1, "", 2)


def test_a_rescan_reads_no_file_and_its_queries_do_not_grow(recorder, monkeypatch, django_assert_max_num_queries):
    recorder.record()
    for number in range(200):
        recorder.path(f"{number}/W0001.mp4").write_bytes(b"x")
    recorder.scan()
    monkeypatch.setattr(folders, "copy_unchanged", lambda *_: pytest.fail("A file was read."))
    with django_assert_max_num_queries(15):
        assert recorder.scan() == 0


def test_other_files_and_links_are_passed_over(recorder):
    for name in ("report.pdf", "I0001.jpg", "._V0001.mp4", ".Trash/V0001.mp4"):
        recorder.path(name).write_bytes(b"not a recording")
    recorder.path("link.mp4").symlink_to(clip()[0])
    recorder.path("linked").symlink_to(clip()[0].parent)
    assert (recorder.scan(), Arrival.objects.count()) == (0, 0)


def test_a_name_that_is_not_utf8_is_taken(recorder):
    assert recorder.record(os.fsdecode(b"M\xfcller.MP4")).started_at == TEN


def test_a_second_scan_waits_for_the_first_or_for_its_lease(recorder):
    recorder.write("case.mp4")
    Source.objects.update(scanning_until=timezone.now() + timedelta(minutes=1))
    assert recorder.scan() == 0
    Source.objects.update(scanning_until=timezone.now())
    assert recorder.scan() == 1


def test_the_schedule_scans_only_what_is_due(recorder):
    scan_due_sources()
    recorder.write("case.mp4")
    scan_due_sources()
    assert standings() == []
    Source.objects.update(next_scan_at=timezone.now())
    scan_due_sources()
    assert standings() == ["pending"]


def test_an_unreachable_source_is_mailed_once_and_recovers(recorder, registry, make_user, client_as):
    here, _ = make_user(sites=[registry.site]), make_user(sites=[registry.other_site])
    recorder.folder.rmdir()
    assert recorder.scan() == recorder.scan() == 0
    (mail,) = Mail.objects.all()
    assert (mail.recipient, "unreachable" in mail.subject) == (here.email, True)
    assert "cannot be opened" in client_as("officer").get(recorder.source.get_absolute_url()).text
    assert "needs attention: unreachable" in client_as("officer").get("/").text
    recorder.record()
    assert (recorder.source.trouble, Mail.objects.count()) == ("", 1)


def test_a_silent_source_is_mailed_until_a_new_file_arrives(recorder, make_user):
    officer = make_user("officer")
    recorder.record()
    Source.objects.update(last_file_at=timezone.now() - timedelta(hours=97))
    recorder.record("copy of an old one.mp4")
    assert (recorder.source.trouble, Mail.objects.get().recipient) == (Trouble.SILENT, officer.email)
    recorder.record("new.mp4", after(30))
    assert recorder.source.trouble == ""


def test_intake_pauses_before_the_disk_fills_and_loses_nothing(recorder, make_user, home):
    make_user()
    set_policy(reserve_gb=store.free_bytes() // store.GB + 50)
    recorder.write("case.mp4")
    assert (recorder.scan(), recorder.source.trouble, stored_files(home)) == (0, Trouble.DISK_FULL, [])
    assert "disk is nearly full" in Mail.objects.get().subject
    set_policy(reserve_gb=1)
    assert (recorder.scan(), recorder.source.trouble, Arrival.objects.get().outcome) == (1, "", Outcome.TAKEN)
