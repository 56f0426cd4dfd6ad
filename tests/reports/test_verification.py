import io
import json
import os
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner
from cryptography.x509 import load_pem_x509_certificates
from pyhanko.pdf_utils import generic
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.pdf_utils.reader import PdfFileReader
from pypdf import PdfReader

from cadewatch.cli import program
from reports import keys
from reports.recomputing import FILE_NAME
from reports.sealing import SealError, seal_pdf
from reports.verification import recompute, verify_report


@pytest.fixture(scope="module")
def sealed(unsealed, frozen, seal):
    return seal_pdf(unsealed, frozen.to_bytes(), seal)


def failures(pdf, seal):
    return {check.name: check.detail for check in verify_report(pdf, [seal.certificate]).checks if not check.passed}


def test_poppler_agrees_about_the_seal(sealed, seal, poppler):
    assert failures(sealed, seal) == {}
    verdict = poppler("pdfsig", sealed)
    assert "Signature is Valid" in verdict
    assert "- Total document signed" in verdict


def test_the_key_is_made_once_for_its_owner_alone(tmp_path):
    assert keys.load_seal(tmp_path).fingerprint == keys.load_seal(tmp_path).fingerprint
    assert (tmp_path / keys.KEY_FILE).stat().st_mode & 0o777 == 0o600


def test_an_expired_certificate_seals_nothing(tmp_path, unsealed):
    (tmp_path / keys.KEY_FILE).write_bytes(keys.generate_seal(datetime(1980, 1, 1, tzinfo=UTC)))
    with pytest.raises(SealError, match="not valid today"):
        seal_pdf(unsealed, b"{}", keys.load_seal(tmp_path))


def test_a_changed_byte_fails_wherever_it_is(sealed, seal):
    _, start, end, _ = PdfFileReader(io.BytesIO(sealed)).embedded_signatures[0].byte_range
    version_of_the_envelope, padding = start + sealed[start:].index(b"020101") + 5, end - 5
    places = [*range(20, len(sealed), 4001), *range(start + 1, end, 211), version_of_the_envelope, padding]
    for place in places:
        assert failures(sealed[:place] + (b"3" if sealed[place] != 51 else b"4") + sealed[place + 1 :], seal), place
    assert "whole" in failures(sealed[:start] + sealed[start:end].lower() + sealed[end:], seal)


def test_anything_added_or_cut_off_fails(sealed, seal):
    writer = IncrementalPdfFileWriter(io.BytesIO(sealed))
    writer.set_info(generic.DictionaryObject({"/Title": generic.TextStringObject("Other")}))
    writer.write(updated := io.BytesIO())
    for pdf in (updated.getvalue(), sealed + b"\n"):
        assert failures(pdf, seal)["whole"] == "something was added to it after it was sealed"
    assert "whole" in failures(sealed + b"trailing", seal)
    assert "whole" in failures(sealed[: len(sealed) // 2], seal)


def test_no_seal_or_another_keys_fails(unsealed, frozen, seal, tmp_path):
    assert failures(unsealed, seal)["whole"] == "it has no seal"
    stranger = keys.load_seal(tmp_path)
    resealed = seal_pdf(unsealed, frozen.to_bytes(), stranger)
    assert failures(resealed, seal)["trusted"].endswith(f"{stranger.fingerprint}: not trusted")
    assert verify_report(resealed, [seal.certificate, stranger.certificate]).passed


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda d: d["result"].update(p_value=0.2), "p_value is stated as 0.2"),
        (lambda d: d["result"].update(verdict="lower"), "verdict is stated as lower, but the counts give worse"),
        (lambda d: d["result"].update(ratio_ci=None), "ratio_ci"),
        (lambda d: d["result"]["tests"].update(welch=0.5), "tests.welch"),
        (lambda d: d["sides"][1]["procedures"].pop(), "groups[1].n"),
        (lambda d: d["sides"][0]["description"].update(mean_fpd_percent=1.0), "sides[0].mean_fpd_percent"),
        (lambda d: d.update(kind="periodic", comparisons=[{"sides": [1, 0], "result": d["result"]}]), "comparisons[0]"),
        (lambda d: d["result"].pop("ratio"), "not well formed"),
        (lambda d: d["sides"][0]["procedures"][0].update(frames=1), "impossible"),
        (lambda d: d.update(format=2), "format 2"),
    ],
)
def test_a_wrong_statistic_fails_under_a_good_seal(unsealed, frozen, seal, change, named):
    change(document := json.loads(frozen.to_bytes()))
    ((name, detail),) = failures(seal_pdf(unsealed, json.dumps(document).encode(), seal), seal).items()
    assert name == "statistics"
    assert named in detail


def test_the_embedded_counts_tell_nothing_of_their_order(sealed, frozen):
    (embedded,) = PdfReader(io.BytesIO(sealed)).attachments[FILE_NAME]
    backwards = [replace(side, group=replace(side.group, tallies=side.group.tallies[::-1])) for side in frozen.sides]
    assert embedded == replace(frozen, sides=tuple(backwards)).to_bytes()
    procedure = json.loads(embedded)["sides"][0]["procedures"][0]
    assert set(procedure) == {"frames", "flagged_frames", "seconds", "boxes", "events"}


def test_a_snapshot_of_format_1_still_recomputes():
    """The file is never written again: it stands for the reports that people hold, sampled permutations included."""
    result = recompute((Path(__file__).parent / "snapshot-format-1.json").read_bytes())
    assert (result.summary[:16], result.differences) == ("These procedures", [])


def test_a_report_of_the_first_release_still_verifies():
    pdf, pem = ((Path(__file__).parent / f"first-release.{suffix}").read_bytes() for suffix in ("pdf", "pem"))
    assert verify_report(pdf, load_pem_x509_certificates(pem)).passed


def test_the_command_needs_no_django_and_no_home(sealed, seal, tmp_path):
    (tmp_path / "report.pdf").write_bytes(sealed)
    (tmp_path / "trust.pem").write_bytes(seal.certificate_pem)
    script = "import sys; sys.modules['django'] = None; from cadewatch.cli import main; main()"
    command = [sys.executable, "-c", script, "verify", "report.pdf", "--trust", "trust.pem"]
    environment = os.environ | {"CADEWATCH_HOME": str(tmp_path / "home")}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    for said in ("raises more false positives", "Not recomputed: the adjusted ratios", "counts against the video"):
        assert said in result.stdout
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("report", "trust", "status", "said"),
    [
        ("added.pdf", "trust.pem", 1, "FAILED  whole"),
        ("trust.pem", "trust.pem", 2, "trust.pem: not a PDF"),
        ("added.pdf", "added.pdf", 2, "added.pdf: holds no certificate"),
        ("absent.pdf", "trust.pem", 2, "absent.pdf: No such file"),
    ],
)
def test_the_command_tells_a_failure_from_bad_input(sealed, seal, tmp_path, report, trust, status, said):
    (tmp_path / "added.pdf").write_bytes(sealed + b"\n")
    (tmp_path / "trust.pem").write_bytes(seal.certificate_pem)
    result = CliRunner().invoke(program, ["verify", str(tmp_path / report), "--trust", str(tmp_path / trust)])
    assert result.exit_code == status
    assert said in result.output
