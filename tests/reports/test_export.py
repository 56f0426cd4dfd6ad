import csv
import io
import json
from datetime import date, timedelta
from zipfile import ZipFile

import pytest
from click.testing import CliRunner
from django.core.files.storage import default_storage
from django.utils import timezone

from audit import trail
from audit.models import Entry
from cadewatch.cli import program
from reports import store, tasks
from reports.checking import verify_file
from reports.inspection import contents, exporting
from reports.models import Export
from reports.seals import current_seal, trust_bundle
from surveillance.plans.plans import sign_plan
from tests.conftest import drop_triggers
from tests.reports.reported import issued, periodic

API = "/api/v1/exports/"


def made(first=date(2026, 3, 1)):
    export = exporting.request_export(first, timezone.localdate())
    tasks.make_exports()
    export.refresh_from_db()
    return export


def failures(file):
    return {
        check.name: check.detail for check in verify_file(file, [current_seal().certificate]).checks if not check.passed
    }


def test_an_export_holds_its_period_and_any_change_to_it_fails(
    blank_charts, upgraded, signer, api_as, tmp_path, monkeypatch, audit_problems
):
    monkeypatch.setattr(contents, "RECORDS_A_FILE", 25)
    sign_plan(signer, upgraded.site)
    report, api = issued(periodic(upgraded), signer), api_as("officer")
    trail.record("noted", reason='=1+1 吉田 "quoted",\r\n\'@second line')
    asked = api.post(API, {"first_day": "2026-03-01", "last_day": timezone.localdate()}).json()
    assert api.get(f"{API}{asked['id']}/file/").status_code == 404
    tasks.make_exports()
    assert api_as("officer", sites=[upgraded.site]).get(f"{API}{asked['id']}/file/").status_code == 403
    (path := tmp_path / "export.zip").write_bytes(api_as("auditor").get(f"{API}{asked['id']}/file/").getvalue())
    (trust := tmp_path / "trust.pem").write_bytes(trust_bundle())
    result = CliRunner().invoke(program, ["verify", str(path), "--trust", str(trust), "--json"])
    assert [check["name"] for check in json.loads(result.output)["checks"]] == [
        "whole",
        "trusted",
        "files",
        "reports",
        "trail",
    ]
    assert (result.exit_code, audit_problems()) == (0, [])

    with ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}

    def rows(name):
        return list(csv.DictReader(io.StringIO(files[name].decode("utf-8-sig"))))

    assert files[f"reports/cadewatch-{report.number}.pdf"] == store.read(report)
    assert [row["flagged_frames"] for row in rows("results/0001.csv")] == ["900", "1300", "700", "1100", "650", "1500"]
    assert ([row["site"] for row in rows("plans.csv")], len(rows("signatures.csv"))) == (["North"], 2)
    assert {"alerts.csv", "trail/0002.csv"} <= files.keys()

    def repacked(changes):
        with ZipFile(file := io.BytesIO(), "w") as archive:
            for name, content in (files | changes).items():
                if content is not None:
                    archive.writestr(name, content)
        return io.BytesIO(file.getvalue())

    results = files["results/0001.csv"].replace(b"1300", b"1200")
    assert failures(repacked({})) == {}
    assert failures(repacked({"results/0001.csv": results})) == {"files": "results/0001.csv was changed"}
    assert failures(repacked({"plans.csv": None})) == {"files": "plans.csv is missing"}
    assert failures(repacked({"more.csv": b""})) == {"files": "'more.csv' was added"}
    assert "whole" in failures(repacked({"manifest.pdf": files["manifest.pdf"] + b"\n"}))
    assert "files" in failures(repacked({"manifest.pdf": store.read(report)}))
    assert "whole" in failures(io.BytesIO(path.read_bytes()[:5000]))


def test_a_trail_that_was_changed_before_the_export_fails(registry):
    drop_triggers()
    Entry.objects.filter(sequence=3).update(actor="Somebody else")
    with default_storage.open(made().file_name) as file:
        assert failures(file) == {"trail": "it breaks at entry 3"}


def test_an_export_whose_worker_dies_is_made_later_and_once(registry, monkeypatch, home):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(exporting, "_write", lambda *_: exit())
        made()
    assert not exporting.waiting().exists()
    Export.objects.update(due_at=timezone.now() - timedelta(seconds=1))
    for twin in (Export.objects.get(), Export.objects.get()):
        exporting.make_export(twin)
    assert [file.name for file in home.rglob("*.zip")] == [f"{Export.objects.get().number}.zip"]
