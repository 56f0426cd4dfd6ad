"""Picking, importing, teaching and scoring."""

import itertools
import json
import shutil

import cv2
import pytest

from inference import InputError, Model
from inference.teaching import picking
from inference.teaching.dataset import HELD_OUT, TRAIN, Dataset, import_labels
from inference.teaching.evaluation import Tally, estimates
from inference.teaching.likeness import has_near_duplicate
from inference.teaching.yolo import read_examples, write_example
from tests.inference.clips import BOX, room, screens, write
from tests.program import cadewatch

SHARES = tuple(side / size for side, size in zip(BOX, (640, 360) * 2, strict=True))


def labelled(folder, patients):
    """Two pictures a patient, the first with a box."""
    for seed in patients:
        pictures = screens(46, [0], seed=seed)
        for frame, boxes in ((0, [SHARES]), (45, [])):
            write_example(folder / "images" / f"p{seed}_{frame}.png", pictures[frame][..., ::-1], boxes)
    return folder


def test_picked_frames_are_distinct_private_and_inside_the_patient(tmp_path):
    video = write(tmp_path / "Invented Name.mp4", room(40) + screens(135, range(20, 135, 9)))
    assert cadewatch("label", "pick", video, "--out", tmp_path / "picked", "--count", 8).returncode == 0
    examples = read_examples(tmp_path / "picked")
    assert 3 <= len(examples) <= 8
    assert not any(has_near_duplicate(a.likeness, [b.likeness]) for a, b in itertools.combinations(examples, 2))
    for example in examples:
        frame = int(example.image.stem.rpartition("_")[2])
        assert frame >= 50
        assert "Invented" not in example.image.name
        assert cv2.imread(str(example.image)).shape[1] < 440
        assert len(example.boxes) == (frame - 40 in range(20, 135, 9))


def test_the_most_doubted_frames_come_first():
    candidates = [
        picking.Scored(doubt, "r", frame, bits)
        for doubt, frame, bits in ((0.1, 1, 0xFF), (0.9, 2, 0xFF00), (0.8, 3, 0xFF01))
    ]
    assert picking.pick(candidates, 1) == {"r": [2]}
    assert picking.pick(candidates, 2) == {"r": [2, 1]}


def test_mistakes_become_hard_negatives(tmp_path):
    video = write(tmp_path / "v.mp4", screens(45, [5]) + room(40))
    assert cadewatch("label", "mistakes", video, tmp_path / "set", "--frames", "5,20-21").returncode == 0
    assert [example.boxes for example in Dataset.read(tmp_path / "set").train] == [()] * 3
    assert "no frame 60" in cadewatch("label", "mistakes", video, tmp_path / "set", "--frames", "60").stderr


def test_import_splits_by_patient(tmp_path):
    import_labels(labelled(tmp_path / "in", range(8)), tmp_path / "set")
    dataset = Dataset.read(tmp_path / "set")
    assert (len(dataset.train), len(dataset.held_out)) == (12, 4)
    assert dataset.train[0].boxes[0] == pytest.approx(SHARES, abs=1e-5)


def test_a_patient_or_a_near_duplicate_on_both_sides_is_an_error(tmp_path):
    import_labels(labelled(tmp_path / "in", [1]), tmp_path / "set", TRAIN)
    write_example(tmp_path / "same" / "p1_99.png", screens(1, seed=7)[0], [])
    with pytest.raises(InputError, match="patient p1"):
        import_labels(tmp_path / "same", tmp_path / "set", HELD_OUT)
    write_example(tmp_path / "twin" / "p2_0.png", screens(47, seed=1)[46][..., ::-1], [])
    with pytest.raises(InputError, match="near-duplicate"):
        import_labels(tmp_path / "twin", tmp_path / "set", HELD_OUT)
    assert Dataset.read(tmp_path / "set").held_out == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [("0 .5 .5 .2", "five numbers"), ("3 .5 .5 .2 .2", "class 3"), ("0 320 180 40 40", "from 0 to 1")],
)
def test_a_bad_label_stops_the_whole_import(tmp_path, line, cause):
    (labelled(tmp_path / "in", [1]) / "labels" / "p1_45.txt").write_text(f"\ufeff0 .5 .5 .2 .2\r\n{line}\r\n")
    with pytest.raises(InputError, match=f"p1_45.txt: line 2 .*{cause}"):
        import_labels(tmp_path / "in", tmp_path / "set")
    assert not (tmp_path / "set").exists()


def test_intervals_are_wilsons_or_wider():
    hit, missed = Tally(1, 0, 0, 0, 1, 0), Tally(0, 1, 0, 0, 0, 1)
    tallies = [hit] * 786 + [missed] * 170
    alone = estimates(["one"] * 956, tallies)
    assert list(vars(alone["sensitivity"]).values()) == pytest.approx([82.2, 79.7, 84.5], abs=0.05)
    assert alone["f1"].percent == pytest.approx(100 * 2 * 786 / (2 * 786 + 170))
    assert alone["specificity"] is None
    assert estimates([str(index // 100) for index in range(956)], tallies)["sensitivity"].low < 65


def test_teaching_compares_with_the_model_before_and_remembers_what_it_saw(tmp_path):
    import_labels(labelled(tmp_path / "in", range(4)), tmp_path / "set")
    done = cadewatch("train", tmp_path / "model", "--labels", tmp_path / "set", "--epochs", 1, "--pictures", 16)
    assert "sensitivity" in done.stdout, done.stderr
    assert Model(tmp_path / "model").sha256 != Model().sha256
    scores = json.loads(cadewatch("evaluate", tmp_path / "set", "--model", tmp_path / "model", "--json").stdout)
    assert [model["name"] for model in scores["models"]] == ["shipped", "new"]
    assert scores["models"][0]["accuracy"]["percent"] == 100
    shutil.rmtree(tmp_path / "set")
    assert "training side" in cadewatch("evaluate", tmp_path / "in", "--model", tmp_path / "model").stderr
