"""A recorder's folder with real video files in it, for the tests of intake and analyses."""

import shutil
import tempfile
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from functools import cache
from io import BytesIO
from pathlib import Path
from unittest.mock import patch

import pytest

from inference.synthetic.recording import draw_recording
from surveillance.intake.decoder import Decoder
from surveillance.intake.models import Procedure
from surveillance.intake.scanning import scan_source
from surveillance.intake.sources import add_source
from surveillance.intake.worklist_table import import_worklist
from surveillance.registry.models import Room

# 10:00 on the clock of the registry's site, in Berlin.
TEN = datetime(2026, 3, 4, 9, tzinfo=UTC)
_drawn = tempfile.TemporaryDirectory(prefix="cadewatch-clips-")
# One decoder process serves every scan: starting one takes longer than most tests.
_decoder = Decoder()


def after(minutes=0, seconds=0):
    return TEN + timedelta(minutes=minutes, seconds=seconds)


def clip(at=TEN, seconds=2, seed=1, suffix=".mp4", flagged_share=0.2, permanent_graphics=False):
    """A drawn recording's path and its flagged frames. Each is drawn once for the whole run."""
    options = {"flagged_share": flagged_share, "permanent_graphics": permanent_graphics}
    return _draw(suffix, created_at=at, seconds=seconds, seed=seed, **options)


@cache
def _draw(suffix, **options):
    path = Path(tempfile.mkdtemp(dir=_drawn.name)) / f"clip{suffix}"
    return path, sorted(draw_recording(path, **options))


def worklist(*rows, header="room,started,procedure,lesion_seen"):
    return import_worklist(BytesIO("\n".join([header, *rows]).encode()), Room.objects.all())


class Recorder:
    def __init__(self, folder, room, **options):
        folder.mkdir(parents=True)
        self.folder = folder
        self.source = add_source(name=f"Recorder of {room.name}", room=room, folder=str(folder), **options)

    def path(self, name):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def write(self, name, at=TEN, **options):
        """Gives the frames that are flagged."""
        path, flagged = clip(at, suffix=Path(name).suffix.lower(), **options)
        shutil.copyfile(path, self.path(name))
        return flagged

    def scan(self):
        with patch("surveillance.intake.scanning.Decoder", lambda: nullcontext(_decoder)):
            return scan_source(self.source)

    def record(self, name="case.mp4", at=TEN, **options):
        """Writes and scans a file, and gives the newest procedure, with its true `flagged` frames."""
        flagged = self.write(name, at, **options)
        self.scan()
        procedure = Procedure.objects.latest("pk")
        procedure.flagged = flagged
        return procedure


def standings():
    return list(Procedure.objects.order_by("pk").values_list("exclusion", flat=True))


def stored_files(home):
    return [path for path in (home / "files").rglob("*") if path.is_file()]


@pytest.fixture
def recorder(registry, tmp_path):
    """Its source is declared polyp-free only, and takes files at once."""
    return Recorder(tmp_path / "recorder", registry.room, polyp_free_only=True, settle_s=0)


@pytest.fixture
def ward(registry, tmp_path):
    """A recorder of every kind of examination, so only a worklist or a person makes one count."""
    return Recorder(tmp_path / "ward", registry.room, settle_s=0)
