"""`cadewatch quality`, and `analyze --quality`."""

import csv
import json
import shutil
import subprocess
import sys

import av
import pytest
from click.testing import CliRunner
from PIL import Image

from cadewatch.cli import program
from inference.synthetic.soiling import Soiling, draw_soiled_recording
from tests.inference.clips import room, write
from tests.inference.quality.pictures import CONFOCAL_FAULTS, SIDE, cells, confocal, mucosa, save
from tests.program import cadewatch, printed


def test_files_are_scored_in_the_order_given(tmp_path):
    video = tmp_path / "clip.mp4"
    draw_soiled_recording(video, Soiling(blur=1.2), seconds=2, seed=1)
    files = [save(tmp_path / "z.png", mucosa()), video, save(tmp_path / "a.jpg", mucosa(stool=0.7))]
    clean, blurred, dirty = rated = printed("quality", *files, "--json")
    assert [(each["file"], each["adequate"]) for each in rated] == list(
        zip(map(str, files), [True, False, False], strict=True)
    )
    assert clean["objective"] > 3 > blurred["objective"]
    assert clean["cleansing"] > 4.5 > 2.5 > dirty["cleansing"]
    assert (clean["cleaning"], dirty["cleaning"], clean["expansion"]) == ("optimal", "inadequate", "open")
    assert blurred["poor"] == [{"start_s": 0, "end_s": 2, "reason": "blur"}]
    assert all(scorer["not_validated_on"] for scorer in clean["instrument"]["scorers"])
    text = printed("quality", *files)
    assert "not adequate; cleaning inadequate" in text
    assert "not on experts' grades" in text


def test_the_format_of_a_picture_does_not_change_its_scores(tmp_path):
    picture = mucosa(stool=0.3)
    with av.open(str(tmp_path / "709.mp4"), "w") as container:
        stream = container.add_stream("libx264", width=SIDE, height=SIDE, options={"crf": "10", "colorspace": "bt709"})
        frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format="yuv420p", dst_colorspace="ITU709")
        container.mux([*stream.encode(frame), *stream.encode()])
    files = [save(tmp_path / name, picture) for name in ("a.png", "a.jpg", "a.bmp")]
    files += [
        tmp_path / "709.mp4",
        write(tmp_path / "601.mp4", [picture] * 2, options={"crf": "10"}),
        write(tmp_path / "10-bit.mov", [picture] * 2, "prores", pix_fmt="yuv422p10le"),
    ]
    rated = printed("quality", *files, "--json")
    for name in ("objective", "cleansing"):
        assert [each[name] for each in rated] == pytest.approx([rated[0][name]] * len(files), abs=0.1)


def test_a_folder_of_frames_is_one_study_in_the_order_of_its_numbers(tmp_path):
    for number, stool in ((1, 0), (2, 0), (9, 0.4), (10, 0.4), (11, 0.9), (100, 0.9)):
        save(tmp_path / f"frame{number}.png", mucosa(stool=stool))
    (tmp_path / "._frame1.png").write_bytes(b"left by a Mac")
    [study] = printed("quality", tmp_path, "--kind", "capsule", "--json")
    assert [round(third["cleansing"]) for third in study["thirds"]] == [5, 3, 1]
    assert study["cleansing"] == pytest.approx(sum(each["cleansing"] for each in study["pictures"]) / 6, abs=0.001)
    assert [each["adequate"] for each in study["pictures"]] == [True] * 2 + [False] * 4
    assert (study["adequate"], study["expansion"], study["adequate_minutes"]) == (False, None, None)


def test_capsule_video_counts_each_picture_once_however_long_it_is_shown(tmp_path):
    pictures = [mucosa(stool=0.9), mucosa(), mucosa(), mucosa()]
    video = write(tmp_path / "capsule.mkv", pictures, times=[0, 5, 5.01, 5.02])
    [study] = printed("quality", video, "--kind", "capsule", "--json")
    assert (study["frames"], study["adequate_percent"], study["adequate"]) == (4, 75, True)


def test_a_confocal_animation_has_no_cleansing_and_a_cut_one_is_refused(tmp_path):
    first, *rest = (Image.fromarray(confocal(each)) for each in (cells(0), cells(1), CONFOCAL_FAULTS["dark"](cells(2))))
    first.save(path := tmp_path / "probe.gif", save_all=True, append_images=rest)
    [study] = printed("quality", path, "--kind", "confocal", "--json")
    assert (study["frames"], round(study["adequate_percent"]), study["qualified"]) == (3, 67, True)
    assert study["cleansing"] is None
    path.write_bytes(path.read_bytes()[:-3000])
    assert "is cut off" in CliRunner().invoke(program, ["quality", str(path)]).output


def test_what_is_not_the_inside_of_a_patient_gets_no_good_score(tmp_path):
    files = write(tmp_path / "room.mp4", room(31)), save(tmp_path / "room.png", room(1)[0])
    video, still = printed("quality", *files, "--json")
    assert (video["objective"], video["cleansing"], video["adequate"]) == (None, None, None)
    assert not still["adequate"]
    assert "do not look like the inside" in still["warnings"][0]
    assert "not scored" in printed("quality", files[0])


def test_a_bad_file_is_named_in_one_line_and_the_others_are_still_scored(tmp_path):
    (bad := tmp_path / "notes.png").write_text("no picture")
    result = cadewatch("quality", bad, save(tmp_path / "good.png", mucosa()), "--json")
    assert (result.returncode, len(json.loads(result.stdout))) == (2, 1)
    assert result.stderr == f"cadewatch: {bad}: is damaged, or is not a video or picture in a supported format\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["absent"], "does not exist"), (["."], "holds no video or picture"), ([".", "--model", "."], "classifier.onnx")],
)
def test_refusals(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(program, ["quality", *arguments])
    assert result.exit_code == 2
    assert cause in result.output


def test_it_needs_no_database_torch_or_detector(tmp_path):
    script = (
        "import sys; from cadewatch.cli import program; program.main(['quality', sys.argv[1]], standalone_mode=False);"
        "assert not {'django', 'torch', 'onnxruntime', 'scipy'} & set(sys.modules)"
    )
    assert (
        subprocess.run([sys.executable, "-c", script, save(tmp_path / "a.png", mucosa())], check=False).returncode == 0
    )


def test_analyze_gives_quality_only_when_asked_and_puts_it_in_the_table(tmp_path):
    video, table = tmp_path / "clip.mp4", tmp_path / "table.csv"
    draw_soiled_recording(video, Soiling(), seconds=2, seed=1, flagged_share=0.2)
    plain, scored = (
        printed("analyze", video, "--json"),
        printed("analyze", video, "--json", "--quality", "--table", table),
    )
    quality = scored.pop("quality")
    assert scored == plain
    assert quality["adequate_fpd_percent"] == plain["fpd_percent"] == 20
    [row] = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert (float(row["cleansing"]), row["adequate_frames"]) == (quality["means"]["cleansing"], "60")
    twice = printed("analyze", video, shutil.copy(video, tmp_path / "other.mp4"), "--quality")
    assert (twice.count("in adequate frames 20.00%"), twice.count("Cleansing (built-in")) == (2, 1)
