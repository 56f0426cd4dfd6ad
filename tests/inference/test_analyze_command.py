import csv
import json
import shutil
import subprocess
import sys

import av
import pytest

from tests.inference.clips import BOX, screens, write
from tests.program import cadewatch


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write(tmp_path_factory.mktemp("videos") / "clip.mp4", screens(60, [10, 11, 12, 45]))


def test_json_boxes_and_annotated_video(video, tmp_path):
    done = cadewatch("analyze", video, "--json", "--boxes", tmp_path / "b.csv", "--annotated", tmp_path / "a.mp4")
    result = json.loads(done.stdout)
    assert [result[key] for key in ("frames", "measured_frames", "flagged_frames", "boxes", "warnings")] == [
        60,
        60,
        4,
        4,
        [],
    ]
    assert result["fpd_percent"] == pytest.approx(100 * 4 / 60)
    assert [(round(e["start_s"] * 30), round(e["end_s"] * 30)) for e in result["events"]] == [(10, 13), (45, 46)]
    header, *rows = csv.reader((tmp_path / "b.csv").read_text().splitlines())
    assert header == ["frame", "x1", "y1", "x2", "y2", "confidence"]
    assert list(map(float, rows[-1][:5])) == pytest.approx([45, *BOX], abs=2)
    with av.open(tmp_path / "a.mp4") as container:
        tops = [frame.to_ndarray(format="rgb24")[BOX[1] - 2, 350:420].mean(0) for frame in container.decode(video=0)]
    assert len(tops) == 60
    assert [index for index, (_, green, blue) in enumerate(tops) if blue > green + 20] == [10, 11, 12, 45]


def test_readable_summary_of_a_span(video):
    text = cadewatch("analyze", video, "--from", "0:01", "--to", "2").stdout
    assert "3.33% (1 of 30 frames)" in text
    assert "green rectangle" in text


def test_parts_are_one_procedure(video):
    assert json.loads(cadewatch("analyze", video, video, "--parts", "--json").stdout)["frames"] == 120


def test_folders_give_a_table_that_compare_reads_and_a_bad_file_costs_only_its_row(video, tmp_path):
    for name in ("old/a.mp4", "old/b.MP4", "new/V0001.mp4", "new/W0001.mp4", "new/V0002.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(video, tmp_path / name)
    (tmp_path / "new/broken.mp4").touch()
    done = cadewatch("analyze", tmp_path / "old", tmp_path / "new", "--table", tmp_path / "t.csv")
    assert (done.returncode, done.stderr) == (2, f"cadewatch: {tmp_path}/new/broken.mp4: is empty\n")
    compared = json.loads(cadewatch("compare", tmp_path / "t.csv", "--json").stdout)
    assert [(group["name"], group["n"]) for group in compared["groups"]] == [("old", 2), ("new", 2)]
    assert any("broken.mp4" in warning for warning in compared["warnings"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--from", "soon"), "is no time"),
        (("--from", "9"), "no frame in that span"),
        (("--from", "2", "--to", "1"), "later than"),
        (("--boxes", "nowhere/b.csv"), "folder does not exist"),
        (("--annotated", "{video}"), "would be overwritten"),
        (("--model", "."), "not a model folder"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(video, arguments, cause):
    done = cadewatch("analyze", video, *(argument.format(video=video) for argument in arguments))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_analysing_loads_neither_torch_nor_django(video):
    script = (
        f"import inference, sys; inference.analyze({str(video)!r}); print({{'torch', 'django'}} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
