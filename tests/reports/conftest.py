import subprocess
from datetime import UTC, datetime
from shutil import which

import numpy as np
import pytest

from reports.content import Content, Finding, Imprint, Section
from reports.keys import load_seal
from reports.pdf.document import render
from reports.snapshot import Compared, InstrumentNote, Side, Snapshot
from reports.writing import charts
from surveillance.drift import chart
from surveillance.stats.comparison import compare
from surveillance.stats.groups import Group, Tally
from tests.reports.authority import Authority
from tests.surveillance.drift.counted import upgrade_for_the_worse


@pytest.fixture(scope="session")
def seal(tmp_path_factory):
    return load_seal(tmp_path_factory.mktemp("keys"))


@pytest.fixture(scope="session")
def imprint(seal):
    return Imprint("R-TEST-0001", datetime(2026, 7, 1, tzinfo=UTC), "Nguyễn Thị 吉田", seal.fingerprint)


@pytest.fixture(scope="session")
def frozen():
    rng = np.random.default_rng(5)

    def tally(mean):
        frames, flagged = int(rng.integers(6_000, 15_000)), int(rng.negative_binomial(4, 4 / (4 + mean)))
        events = tuple(flagged // k for k in (9, 40, 90, 300))
        return Tally(frames, flagged, frames / 30, flagged + 9, events, site="1", endoscopist="E-12345678")

    groups = [Group(name, tuple(tally(mean) for _ in range(7))) for name, mean in (("Eye 1.0", 250), ("Eye 2.0", 700))]
    return Snapshot(
        kind="comparison",
        sides=[Side(group, "Acme", "", True, {}) for group in groups],
        comparisons=[Compared((0, 1), compare(*groups))],
        span="withdrawal",
        instrument=InstrumentNote("ab" * 32, "Detector", {"confidence": 0.4}, False),
        audit_head="ef" * 32,
        content=Content("Audit", "", "", [Section("Finding", [Finding("More", "It raises more.")])]),
        not_recomputed=["the adjusted ratios"],
    )


@pytest.fixture(scope="session")
def unsealed(frozen, imprint):
    return render(frozen.content, imprint)


@pytest.fixture(scope="session")
def authority():
    return Authority()


@pytest.fixture
def timestamps(authority, tmp_path, settings):
    """The installation's timestamp service."""
    if not which("openssl"):
        pytest.skip("OpenSSL is not installed")
    with authority.timestamping(tmp_path) as server:
        settings.TIMESTAMP_URL = server.url
        yield server


@pytest.fixture
def upgraded(registry):
    return upgrade_for_the_worse(registry)


@pytest.fixture
def blank_charts(monkeypatch):
    """Drawing takes most of a report's time, so tests that are not about its pages go without."""
    for module, name in ((chart, "comparison_svg"), (charts, "fpd_svg")):
        monkeypatch.setattr(module, name, lambda *_: '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="1"/>')


@pytest.fixture
def poppler(tmp_path):
    """poppler("pdftotext", pdf, "-") is what that program prints."""

    def run(program, pdf, *arguments):
        if not which(program):
            pytest.skip("Poppler is not installed")
        (path := tmp_path / "poppler.pdf").write_bytes(pdf)
        return subprocess.run([program, path, *arguments], capture_output=True, text=True).stdout

    return run
