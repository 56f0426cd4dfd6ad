import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from cadewatch.cli import program

# Table 3 of the paper that defines FPD: seconds, frames, boxes and flagged frames.
PAPER = {
    "CAD EYE": [
        (345, 10361, 427, 388),
        (480, 4497, 602, 498),
        (342, 10237, 833, 590),
        (480, 14428, 2224, 1608),
        (478, 14370, 1330, 1178),
        (503, 15086, 2947, 2066),
        (447, 13400, 414, 394),
    ],
    "EndoBRAIN": [
        (135, 4053, 102, 87),
        (297, 8920, 79, 76),
        (331, 9901, 221, 218),
        (280, 8400, 333, 317),
        (178, 5385, 217, 210),
        (507, 15160, 306, 295),
    ],
}
TABLE = "group,procedure,seconds,frames,boxes,flagged_frames\n" + "".join(
    ",".join(map(str, (group, number, *counts))) + "\n"
    for group, procedures in PAPER.items()
    for number, counts in enumerate(procedures, 1)
)


@pytest.fixture
def run(tmp_path):
    def run(text, *options):
        (tmp_path / "counts.csv").write_text(text)
        return CliRunner().invoke(program, ["compare", str(tmp_path / "counts.csv"), *options])

    return run


def test_the_papers_table_gives_the_published_answers(run):
    result = json.loads(run(TABLE, "--json").stdout)
    assert [
        (
            group["name"],
            group["n"],
            round(group["mean_fpd_percent"], 2),
            round(group["sd_fpd_percent"], 2),
            round(group["mean_flagged_frames_per_minute"], 1),
            round(group["sd_flagged_frames_per_minute"], 1),
        )
        for group in result["groups"]
    ] == [("CAD EYE", 7, 8.08, 4.09, 125.9, 75.2), ("EndoBRAIN", 6, 2.47, 1.17, 44.5, 21.2)]
    assert result["tests"] == pytest.approx({"welch": 0.01019, "student": 0.00803, "mann_whitney": 0.01399}, abs=5e-6)
    assert (round(result["p_value"], 5), round(result["ratio"], 3), result["verdict"]) == (0.00583, 0.306, "lower")
    (warning,) = result["warnings"]
    assert "CAD EYE 2" in warning
    assert "9.4 fps" in warning


def test_the_readable_result_keeps_names_as_text(run):
    output = run(TABLE.replace("EndoBRAIN", "[/b]:smile:")).stdout
    assert "[/b]:smile:" in output.splitlines()[0]
    assert all(part in output for part in ("8.08 ± 4.09%", "0.00583", "0.306", "9.4 fps", "Verdict: lower"))


def test_a_procedure_with_nothing_measured_is_left_out_and_not_counted_as_zero(run):
    result = json.loads(run(TABLE + "endobrain,7,0,0,0,0\n", "--json").stdout)
    assert result["groups"] == json.loads(run(TABLE, "--json").stdout)["groups"]
    assert result["warnings"][-1] == "endobrain 7 has no measured frames, and is left out."


def test_a_total_is_no_procedure(run):
    result = json.loads(run(TABLE + "EndoBRAIN,Subtotal,1728,51819,1258,1203\nTotal,,,134198,,7925\n", "--json").stdout)
    assert [group["n"] for group in result["groups"]] == [7, 6]
    assert result["warnings"][0] == "Row 15 is a total, not a procedure, and is left out."


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Third,1,10,300,1,1", "exactly two groups, and the table has 3"),
        ("EndoBRAIN,7,10,300,400,301", "row 15, column flagged_frames: 301 is more than the 300 frames"),
        ("EndoBRAIN,7,0,300,1,1", "row 15, column seconds: 0 is too short"),
        ("EndoBRAIN,1,135,4053,102,87", "row 15, column procedure: repeats row 9"),
    ],
)
def test_impossible_rows_are_refused(run, row, cause):
    result = run(TABLE + row)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_bad_input_gives_one_line_and_needs_no_django(tmp_path):
    (table := tmp_path / "counts.csv").write_text("group,frames\nA,1\n")
    script = "import sys; sys.modules['django'] = None; from cadewatch.cli import main; main()"
    result = subprocess.run([sys.executable, "-c", script, "compare", table], capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr == f"cadewatch: {table}: row 1: the header has no column named flagged_frames\n"
