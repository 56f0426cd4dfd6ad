import subprocess
from datetime import UTC, datetime
from shutil import which

import numpy as np
import pytest

from reports.keys import load_seal
from reports.pdf.document import Imprint
from reports.snapshot import InstrumentNote, Side, Snapshot
from surveillance.stats.comparison import compare
from surveillance.stats.groups import Group, Tally


@pytest.fixture(scope="session")
def seal(tmp_path_factory):
    return load_seal(tmp_path_factory.mktemp("keys"))


@pytest.fixture(scope="session")
def imprint(seal):
    issued_at = datetime(2026, 7, 1, tzinfo=UTC)
    return Imprint("R-TEST-0001", issued_at, "Nguyễn Thị 吉田", ("North",), "2026-01 to 2026-06", seal.fingerprint)


@pytest.fixture(scope="session")
def make_snapshot():
    def make(sizes=(8, 9), names=("PolypEye 1.0", "PolypEye 2.0"), vendors=("Acme", "Acme"), synthetic=False):
        rng = np.random.default_rng(5)

        def tally(mean):
            frames, flagged = int(rng.integers(6_000, 15_000)), int(rng.negative_binomial(4, 4 / (4 + mean)))
            return Tally(frames, flagged, frames / 30, flagged + 9, tuple(flagged // k for k in (9, 40, 90, 300)))

        groups = [Group(n, tuple(tally(m) for _ in range(k))) for n, k, m in zip(names, sizes, (250, 700), strict=True)]
        return Snapshot(
            sides=(
                Side(groups[0], vendors[0], "09506000134352", True, {"Not known to be polyp-free": 2}),
                Side(groups[1], vendors[1], "", False, {"Damaged recording": 1}),
            ),
            result=compare(*groups),
            span="withdrawal",
            instrument=InstrumentNote("ab" * 32, "Detector", {"weights_sha256": "cd" * 32, "confidence": 0.4}, False),
            audit_head="ef" * 32,
            synthetic=synthetic,
        )

    return make


@pytest.fixture
def poppler(tmp_path):
    """poppler("pdftotext", pdf, "-") is what that program prints."""

    def run(program, pdf, *arguments):
        if not which(program):
            pytest.skip("Poppler is not installed")
        (path := tmp_path / "poppler.pdf").write_bytes(pdf)
        return subprocess.run([program, path, *arguments], capture_output=True, text=True).stdout

    return run
