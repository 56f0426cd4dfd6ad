import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest

from tests.program import invoke
from tests.surveillance.stats.validation.tables import as_csv, invented, study

CONTRACT = ["--truth", "histology", "--positive", "neoplasm", "--score", "old", "--score", "new"]


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.setenv("CADEWATCH_HOME", str(tmp_path / "home"))
    (path := tmp_path / "cases.csv").write_bytes(as_csv(invented()))
    return path


def test_the_contract_needs_no_home_django_or_heavy_library(table):
    watch = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    command = [sys.executable, "-c", f"{watch}; from cadewatch.cli import main; main()", "study", table, *CONTRACT]
    done = subprocess.run([*command, "--json"], capture_output=True, text=True, check=True)
    printed = json.loads(done.stdout)
    assert printed == json.loads(
        json.dumps(study(invented(), truth="histology", positive=["neoplasm"], scores=["old", "new"]))
    )
    assert [score["name"] for score in printed["scores"]] == ["old", "new"]
    assert all(score["auc_ci"][0] < score["auc"] < score["auc_ci"][1] for score in printed["scores"])
    assert 0 < printed["delong_p"] < 1
    assert not {"django", "torch", "matplotlib", "reportlab", "cv2", "av"} & set(done.stderr.split())
    assert not table.with_name("home").exists()


def test_every_part_is_printed(table):
    readers = ["--device", "device", "--expert", "E1", "--expert", "E2", "--non-expert", "N1", "--assisted", "A1"]
    others = ["--rater", "rater 1", "--rater", "rater 2", "--grade", "grade", "--gate", "quality", "--gate-above", "2"]
    printed = invoke("study", table, *CONTRACT, *readers, *others, "--prevalence", "0.05").stdout
    for part in ("DeLong p", "PPV at 5%", "McNemar p", "With the gate", "Quadratic", "Dunnett p", "Class balance"):
        assert part in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--truth", "histology", "--positive", "cancer", "--score", "old"], "cases.csv: column histology: has no"),
        ([*CONTRACT, "--score", "newer"], "cases.csv: row 1: the header has no column named newer"),
        ([*CONTRACT, "--picture", "grade"], "cannot be read as a picture"),
        ([*CONTRACT, "--prevalence", "5"], "between 0 and 1"),
        ([*CONTRACT, "--sample-size", "0.8", "0.9"], "either a TABLE or --sample-size"),
    ],
)
def test_bad_input_is_exit_2_with_its_cause(table, arguments, cause):
    result = invoke("study", table, *arguments, "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_the_table_is_never_written_over(table):
    before = table.read_bytes()
    assert invoke("study", table, *CONTRACT, "--pdf", table).exit_code == 2
    assert table.read_bytes() == before


def test_a_log_counts_the_uses_of_a_test_set(table, tmp_path):
    def use(*arguments):
        return json.loads(invoke("study", table, *arguments, "--use-log", tmp_path / "uses", "--json").stdout)

    assert use(*CONTRACT)["test_set_use"] == 1
    assert "This is use 2 of this test set" in use(*CONTRACT[:-2])["warnings"][0]
    table.write_bytes(as_csv(invented(seed=1)))
    assert use(*CONTRACT)["test_set_use"] == 1


def test_a_saved_again_frame_is_found_in_the_other_set(table, tmp_path):
    for name, seed, quality in (("a", 1, 95), ("b", 2, 95), ("c", 1, 40)):
        blobs = np.random.default_rng(seed).integers(60, 255, (9, 12, 3), np.uint8)
        cv2.imwrite(str(tmp_path / f"{name}.jpg"), cv2.resize(blobs, (320, 240)), [cv2.IMWRITE_JPEG_QUALITY, quality])
    table.write_bytes(as_csv({"frame": ["a.jpg", "b.jpg", "c.jpg"], "set": ["train", "test", "test"]}))
    check = json.loads(invoke("study", table, "--picture", "frame", "--json").stdout)["data_check"]
    assert check["near_duplicates_across_sets"]["examples"] == [[2, 4]]


def test_its_pdf_verifies(table, tmp_path, settings):
    from reports.seals import current_seal

    current_seal()
    shutil.copytree(settings.KEYS_DIR, tmp_path / "home/keys")  # A new key is slow to make.
    pdf, plots = tmp_path / "study.pdf", tmp_path / "plots"
    printed = json.loads(invoke("study", table, *CONTRACT, "--pdf", pdf, "--plots", plots, "--json").stdout)
    verified = invoke("verify", pdf, "--trust", tmp_path / "study-trust.pem", "--json")
    assert (verified.exit_code, json.loads(verified.stdout)["summary"]) == (0, printed["summary"])
    assert (plots / "1-scores.svg").read_text().startswith("<svg")


def test_sample_size():
    sizes = json.loads(invoke("study", "--sample-size", 0.8, 0.9, "--dropout", 0.2, "--json").stdout)["sizes"]
    assert sizes[0] == {"test": "Against a fixed value", "positives": 137, "to_enrol": 172}
