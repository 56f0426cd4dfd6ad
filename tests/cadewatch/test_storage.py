"""A bucket as store, source, and keeper of keys and checkpoints."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from uuid import uuid4

import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from audit import checkpoints, trail
from audit.buckets import S3Path
from audit.keys import read_or_create
from audit.models import Entry
from inference.events import find_events
from inference.excerpts import event_picture
from surveillance.analyses.models import Analysis
from surveillance.analyses.results import measurement_of
from surveillance.analyses.running import run_pending
from surveillance.intake import store
from surveillance.intake.models import Procedure, Trouble
from surveillance.intake.retention import opt_out
from surveillance.intake.scanning import scan_source
from surveillance.intake.sources import add_source
from tests.cadewatch.installation import new_bucket_folder
from tests.conftest import drop_triggers
from tests.surveillance.intake.recorder import clip

pytestmark = [
    pytest.mark.database,
    pytest.mark.skipif("TEST_S3_URL" not in os.environ, reason="needs an S3 server: see .ci/with-servers"),
]


@pytest.fixture
def bucket(settings):
    folder = new_bucket_folder()
    settings.S3_SERVER, settings.SOURCE_FOLDERS = folder.server, [str(folder)]
    settings.KEYS_DIR, settings.CHECKPOINTS_DIR = folder / "keys", folder / "checkpoints"
    settings.FILES_BUCKET = folder / "files"
    storage = {"BACKEND": "cadewatch.storage.BucketStorage", "OPTIONS": {"folder": folder / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": storage}
    return folder


def test_a_recording_goes_from_a_bucket_to_a_bucket_and_is_erased(bucket, registry, home, audit_problems, monkeypatch):
    path, flagged = clip()
    for name in ("20260304_100000_Müller 1/V0001.mp4", ".trash/V0002.mp4", "notes.txt"):
        (bucket / "room" / name).write_bytes(path.read_bytes())
    source = add_source(name="Recorder", room=registry.room, folder=f"{bucket}/room/", settle_s=0, polyp_free_only=True)
    assert (scan_source(source), run_pending(), source.arrivals.count()) == (1, 1, 1)
    procedure, found = Procedure.objects.get(), measurement_of(Analysis.objects.get())
    assert (procedure.exclusion, sorted(set(found.boxes["frame"]))) == ("", flagged)
    assert (audit_problems(), list((home / "files").iterdir())) == ([], [])

    monkeypatch.setattr(S3Path, "download", lambda *_: pytest.fail("A whole file was fetched."))
    assert scan_source(source) == 0
    shown = found, find_events(found.boxes)[0]
    assert event_picture(store.seekable_paths(procedure.video.parts()), *shown) == event_picture(path, *shown)

    (bucket / "files" / store.name_of(procedure.video.parts()[0].sha256)).write_bytes(b"altered")
    assert "no longer matches" in audit_problems()[0]
    opt_out(procedure)
    assert [name for name, _ in (bucket / "files").objects()] == []


def test_a_bucket_that_cannot_serve_as_a_source_is_refused(bucket, registry, settings):
    settings.SOURCE_FOLDERS.append("s3://absent")
    for folder, cause in {
        "s3://tests": "allows sources only in",
        f"{bucket}x": "allows sources only in",
        f"{bucket}/../other": "Give a bucket",
        "s3://absent": "NoSuchBucket",
        str(bucket): "own files",
    }.items():
        with pytest.raises(ValidationError, match=cause):
            add_source(name="Recorder", room=registry.room, folder=folder)
    source = add_source(name="Recorder", room=registry.room, folder=f"{bucket}/room")
    settings.S3_SERVER = replace(bucket.server, secret_key="revoked")
    assert (scan_source(source), source.trouble) == (0, Trouble.UNREACHABLE)


def test_storage_behaves_as_on_a_disk(bucket):
    names = [default_storage.save("reports/a.pdf", ContentFile(content)) for content in (b"first", b"")]
    assert [default_storage.open(name).read() for name in names] == [b"first", b""]
    with pytest.raises(FileNotFoundError):
        default_storage.open("reports/b.pdf")
    with pytest.raises(PermissionError) as refusal:
        (replace(bucket, server=replace(bucket.server, secret_key="wrong")) / "Jane.mp4").read_bytes()
    assert "Jane" not in str(refusal.value)


def test_machines_that_start_together_agree_on_a_key(bucket):
    with ThreadPoolExecutor(8) as machines:
        assert (
            len(set(machines.map(lambda _: read_or_create(bucket / "new.key", lambda: uuid4().bytes), range(8)))) == 1
        )


def test_writers_at_once_leave_one_signed_head_that_shows_a_cut(bucket, transactional_db, audit_problems):
    def write(_):
        for _ in range(5):
            trail.record("tested")
        connection.close()

    with ThreadPoolExecutor(4) as machines:
        list(machines.map(write, range(4)))
    checkpoints.keep_head()
    signed = [checkpoints.read(path).sequence for path in (bucket / "checkpoints").glob("*.json")]
    assert (signed, audit_problems()) == ([20, 20], [])
    drop_triggers()
    Entry.objects.filter(sequence=20).delete()
    assert "entry 20 is the first one missing" in audit_problems()[0]
