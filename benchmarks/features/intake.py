"""Recordings on their way in."""

import sys
from datetime import timedelta
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from benchmarks.features import inputs
from benchmarks.features.catalogue import Bench, Costs, feature
from benchmarks.features.installation import installed, new_room, upload
from benchmarks.features.measuring import call
from benchmarks.features.pictures import SECONDS
from surveillance.analyses.models import Job, JobState
from surveillance.analyses.running import run_pending
from surveillance.intake.models import Outcome
from surveillance.intake.scanning import scan_source
from surveillance.intake.sources import add_source
from surveillance.intake.uploads import upload_recording

RESCAN_S = 5


@feature("upload and analysis", SECONDS, "s of video")
def uploads(bench: Bench) -> Costs:
    officer, room, video = installed().officer, new_room("Uploads"), inputs.recording(bench)
    first, second = (_unlike(video, bench.folder, number) for number in (1, 2))

    def analyse() -> None:
        assert run_pending() == 1 and Job.objects.latest("id").state == JobState.DONE

    yield "Python", call(lambda: upload_recording(SimpleUploadedFile(first.name, first.read_bytes()), room))
    yield "worker: its first analysis", call(analyse)
    yield "API, which the page uses", call(lambda: officer.post("recordings", room=room.pk, **upload(second)))


@feature("rescan", 5000, "files")
def rescan(bench: Bench) -> Costs:
    """Of an unchanged folder, laid out as a recorder does it: a subfolder for each file."""
    installed()
    for number in range(bench.size):
        (bench.folder / f"20260304_100000_{number}").mkdir()
        (bench.folder / f"20260304_100000_{number}" / "V0001.mp4").write_bytes(b"x")
    source = add_source(name="Rescanned", room=new_room("Rescans"), folder=str(bench.folder), settle_s=3600)
    yield "worker: first sight", call(lambda: scan_source(source))
    # As they stand once they are taken, without the hours that taking them would cost.
    assert source.arrivals.update(outcome=Outcome.TAKEN) == bench.size

    def scan() -> None:
        opened = []
        sys.addaudithook(
            lambda event, about: event == "open" and str(bench.folder) in str(about[0]) and opened.append(1)
        )
        scan_source(source)
        assert not opened and not source.trouble

    yield "worker", call(scan).within(RESCAN_S).noting("opens no file")
    source.arrivals.all().delete()


def _unlike(video: Path, folder: Path, number: int) -> Path:
    """A copy, with an MP4 box that decoders skip."""
    copy = folder / f"{timezone.now() - timedelta(days=number):%Y%m%d_%H%M%S}.mp4"
    copy.write_bytes(video.read_bytes() + b"\0\0\0\x10free" + number.to_bytes(8))
    return copy
