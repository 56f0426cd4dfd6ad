import json
import os
import stat
from datetime import UTC, datetime
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from audit import trail
from cadewatch.backup import BackupError, tables, writing
from cadewatch.backup.restoring import restore
from cadewatch.backup.writing import back_up
from reports import store
from reports.issuing import issue_report
from surveillance.drift.versions import Selection
from surveillance.intake.pseudonyms import endoscopist_pseudonym
from surveillance.intake.retention import opt_out
from surveillance.registry.deployments import record_upgrade
from surveillance.registry.models import Vendor
from surveillance.registry.records import register
from tests.cadewatch.installation import Installation
from tests.surveillance.analyses.made import make_procedures

pytestmark = pytest.mark.django_db(transaction=True)
MARCH, MAY, JUNE = (datetime(2026, month, 1, 9, tzinfo=UTC) for month in (3, 5, 6))
INSIDE = """
from pathlib import Path
from django.core.files.storage import default_storage
from reports import store
from reports.models import Report
from surveillance.intake.pseudonyms import endoscopist_pseudonym
from surveillance.registry.models import Vendor
from surveillance.registry.records import register
Path({pdf!r}).write_bytes(store.download(Report.objects.get()))
print(endoscopist_pseudonym("Dr Invented"), register(Vendor, name="Next").pk, default_storage.open("any/app").read())
"""


def rows_in(backup):
    with ZipFile(backup) as archive:
        names = json.loads(archive.read("manifest.json"))["tables"]
        lines = {name: archive.read(f"tables/{name}.jsonl").splitlines() for name in names}
    return {name: sorted((json.loads(line) for line in lines[name]), key=lambda row: row[0]) for name in names}


def files_in(backup):
    with ZipFile(backup) as archive:
        return json.loads(archive.read("manifest.json"))["files"]


def rewritten(backup, name, change):
    other = backup.with_name("rewritten.zip")
    with ZipFile(backup) as archive, ZipFile(other, "w") as copy:
        for member in archive.namelist():
            copy.writestr(member, change(archive.read(member)) if member == name else archive.read(member))
    return other


def test_a_restored_home_has_every_table_and_verifies_its_trail_and_its_reports(registry, tmp_path):
    record_upgrade([registry.unit], registry.next_version, MAY)
    make_procedures(registry.room, MARCH, [100, 120, 90, 140, 110])
    make_procedures(registry.room, JUNE, [300, 280, 350, 310, 290])
    report = issue_report(Selection(registry.version, registry.next_version))
    deleted = register(Vendor, name="Nguyễn 吉田 \\ \t \"'")
    next_id = deleted.pk + 1
    trail.delete(deleted)
    default_storage.save("any/app", ContentFile(b"kept"))
    pseudonym, sealed = endoscopist_pseudonym("Dr Invented"), store.download(report)
    first, second, pdf, trust = (tmp_path / name for name in ("first.zip", "second.zip", "old.pdf", "trust.pem"))
    back_up(first)
    assert stat.S_IMODE(first.stat().st_mode) == 0o600
    assert set(rows_in(first)) == {model._meta.db_table for model in apps.get_models(include_auto_created=True)}

    restored = Installation(tmp_path / "embedded", embedded=True)
    cut = tmp_path / "cut.zip"
    cut.write_bytes(first.read_bytes().replace(b"%PDF", b"%PDX"))
    refused = restored.run("restore", cut)
    assert (refused.returncode, "cut.zip: is damaged" in refused.stderr) == (2, True)
    assert restored.run("restore", first).stdout.startswith("Restored.")
    assert restored.run("backup", second).returncode == 0
    if "TEST_DATABASE_URL" in os.environ:  # From SQLite and a disk to PostgreSQL and a bucket.
        restored = Installation(tmp_path / "servers")
        assert restored.run("restore", second).stdout.startswith("Restored.")
        assert restored.run("backup", second).returncode == 0

    before, after = rows_in(first), rows_in(second)
    after["audit_entry"] = after["audit_entry"][: len(before["audit_entry"])]
    assert after == before
    assert restored.python(INSIDE.format(pdf=str(pdf))) == f"{pseudonym} {next_id} b'kept'"
    trust.write_text(report.certificate)
    assert (pdf.read_bytes(), restored.run("verify", pdf, "--trust", trust).returncode) == (sealed, 0)


def test_a_backup_is_of_one_moment_whatever_happens_meanwhile(registry, tmp_path, monkeypatch):
    early, late = make_procedures(registry.room, MARCH, [100, 120])
    copy_files, write_rows, arrived = writing._copy_files, tables.write_rows, []

    def while_files_are_copied(*arguments):
        copy_files(*arguments)
        if not arrived:
            opt_out(early)
            arrived.extend(make_procedures(registry.room, JUNE, [90]))

    def while_rows_are_written(*arguments):
        if len(arrived) == 1:
            opt_out(late)
            arrived.extend(make_procedures(registry.room, MAY, [80]))
        return write_rows(*arguments)

    monkeypatch.setattr(writing, "_copy_files", while_files_are_copied)
    monkeypatch.setattr(tables, "write_rows", while_rows_are_written)
    back_up(backup := tmp_path / "backup.zip")

    videos = {name.rpartition("/")[2] for name in files_in(backup) if name.startswith("files/recordings/")}
    assert videos == {procedure.video.parts()[0].sha256 for procedure in (late, arrived[0])}
    rows = rows_in(backup)
    assert [row[0] for row in rows["intake_procedure"]] == [early.pk, late.pk, arrived[0].pk]
    with ZipFile(backup) as archive:
        assert json.loads(archive.read("checkpoints/head.json"))["sequence"] == len(rows["audit_entry"])


def test_a_backup_that_was_edited_does_not_verify(registry, tmp_path):
    back_up(backup := tmp_path / "backup.zip")
    edited = rewritten(backup, "tables/registry_vendor.jsonl", lambda rows: rows.replace(b"Acme", b"Other"))
    result = Installation(tmp_path).run("restore", edited)
    assert (result.returncode, "no longer matches entry 1: name" in result.stdout) == (1, True)


def test_nothing_is_overwritten(registry, tmp_path, home, monkeypatch):
    (notes := tmp_path / "notes.txt").write_text("mine")
    for target, cause in {notes: "is no backup", tmp_path / "no/x": "not exist", home / "files/x": "among"}.items():
        with pytest.raises(BackupError, match=cause):
            back_up(target)
    back_up(backup := tmp_path / "backup.zip")
    back_up(backup)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup.zip", "notes.txt"]
    with pytest.raises(BackupError, match="holds records already"):
        restore(backup)

    register(Vendor, name="Since the backup")
    head = (settings.CHECKPOINTS_DIR / "head.json").read_bytes()
    monkeypatch.setattr(tables, "holds_records", lambda: False)
    with pytest.raises(BackupError, match="to a later time"):
        restore(backup)
    assert (settings.CHECKPOINTS_DIR / "head.json").read_bytes() == head


def test_what_is_no_backup_of_this_release_is_refused(registry, tmp_path):
    back_up(backup := tmp_path / "backup.zip")
    for old, new, cause in [
        (b'"0001_initial"', b'"9999_later"', "from a later cadewatch"),
        (b'"keys/secret.key"', b'"keys/../secret.key"', "outside the home"),
        (b"{", b"", "is damaged"),
    ]:
        with pytest.raises(BackupError, match=cause):
            restore(rewritten(backup, "manifest.json", lambda text, old=old, new=new: text.replace(old, new)))
    backup.write_bytes(backup.read_bytes()[:-100])
    with pytest.raises(BackupError, match="is damaged"):
        restore(backup)
