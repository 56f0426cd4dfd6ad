"""The whole path on a real broker and real workers: the embedded ones, or PostgreSQL and Redis where given."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.cadewatch.installation import Installation, eventually
from tests.surveillance.analyses.measurements import flagged_frames
from tests.surveillance.intake.recorder import after, clip

SET_UP = """
from datetime import UTC, datetime
from surveillance.intake.sources import add_source
from surveillance.registry.deployments import deploy
from surveillance.registry.records import register
room = register(Room, site=register(Site, name="North", time_zone="UTC"), name="Room 1")
product = register(Product, vendor=register(Vendor, name="Acme"), name="PolypEye")
unit, version = register(Unit, product=product, serial_number="1"), register(SoftwareVersion, product=product, name="1")
deploy(unit, version, room, datetime(2026, 1, 1, tzinfo=UTC))
add_source(name="Tower", room=room, folder={folder!r}, polyp_free_only=True, settle_s=0)
"""
DELIVER_AGAIN = """
from surveillance.analyses.tasks import analyze_waiting
from surveillance.intake.tasks import scan_if_due
for _ in range(4):
    scan_if_due.delay(Source.objects.get().pk)
    analyze_waiting.delay()
"""
RESULTS = """
tallies = Tally.objects.filter(procedure__exclusion="").order_by("procedure__started_at")
print(Procedure.objects.count(), Analysis.objects.count(), *tallies.values_list("flagged_frames", flat=True))
"""


@pytest.mark.database
def test_scheduled_scans_and_two_workers_give_each_recording_one_result(tmp_path):
    installation, folder = Installation(tmp_path), tmp_path / "Mustermann"
    folder.mkdir()
    clips = [clip(), clip(after(30), flagged_share=0.1)]
    for number, (path, _) in enumerate(clips):
        shutil.copy(path, folder / f"Mustermann {number}.mp4")
    (folder / "Mustermann cut off.mp4").write_bytes(clips[0][0].read_bytes()[:9000])

    def shell(script):
        ran = installation.run("manage", "shell", "--verbosity=0", "--command", script)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.split()

    worker = "-m celery --quiet --app cadewatch.celery worker -n second -Q intake,analyses --pool solo"
    # With a bucket, the second worker has no folder in common with the server but the recorder's.
    machine = installation.other_machine(tmp_path / "second") if "TEST_S3_URL" in os.environ else installation
    with (
        installation.serving(),
        subprocess.Popen([sys.executable, *worker.split()], env=machine.environment) as second,
    ):
        try:
            shell(SET_UP.format(folder=str(folder)))
            eventually(lambda: installation.sql("SELECT id FROM intake_recording"))
            shell(DELIVER_AGAIN)
            results = eventually(lambda: len(found := shell(RESULTS)) == 4 and found[0] == "3" and found)
        finally:
            second.kill()
    assert results == ["3", "2", *(str(flagged_frames(path)) for path, _ in clips)]
    assert installation.run("audit", "verify").returncode == 0
    assert "Mustermann" not in installation.log.read_text()
    assert "Traceback" not in installation.log.read_text()
