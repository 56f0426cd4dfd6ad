"""The confocal reader learns a drawn task, and abstains."""

import numpy as np
import pytest

from tests.inference.clips import write
from tests.inference.quality.pictures import CONFOCAL_FAULTS, cells, confocal, save
from tests.inference.test_real_footage import DATA
from tests.program import printed

# The drawn neoplasm has small, crowded cells.
CELLS = {"non-neoplasm": 20, "neoplasm": 150}
FAULTS = list(CONFOCAL_FAULTS.values())


def frame(name, seed, fault=lambda grey: grey):
    return confocal(fault(cells(seed, CELLS[name], 64)), seed)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, seeds = tmp_path_factory.mktemp("confocal"), iter(range(1000))
    for patient in range(10):
        for name in CELLS:
            for fault in FAULTS:
                seed = next(seeds)
                save(folder / "frames" / name / f"p{patient}" / f"{seed}.png", frame(name, seed))
                save(folder / "frames" / "unqualified" / f"p{patient}" / f"{seed}.png", frame(name, seed, fault))
            (videos := folder / "videos" / name).mkdir(parents=True, exist_ok=True)
            # The worst tissue in a video is its diagnosis.
            pictures = [frame(each, next(seeds)) for each in ["non-neoplasm"] * (patient % 3) + [name] * 4]
            write(videos / f"p{patient}_a.mkv", pictures, "ffv1")
    settings = "--backbone test_resnet --weights none --size 64 --batch 16 --epochs 25 --rate 0.003"
    printed("train", folder / "model", "--task", "confocal", "--labels", folder, *settings.split())
    return folder / "model"


def test_it_tells_the_drawn_classes_apart_in_new_videos(model, tmp_path):
    videos = [
        write(tmp_path / f"{name}.mkv", [frame(name, 2000 + seed) for seed in range(10)], "ffv1") for name in CELLS
    ]
    for name, reading in zip(CELLS, printed("confocal", *videos, "--model", model, "--json"), strict=True):
        assert reading["diagnosis"] == name
        assert sum(each["diagnosis"] == name for each in reading["frames"]) >= 8
    assert "not for diagnosis" in printed("confocal", videos[0], "--model", model)


def test_it_gives_no_diagnosis_from_unqualified_frames(model, tmp_path):
    poor = [frame("neoplasm", 3000 + seed, fault) for seed, fault in enumerate(FAULTS * 2)]
    poor.append(np.zeros_like(poor[0]))
    good = [frame("non-neoplasm", 3100 + seed) for seed in range(5)]
    videos = [write(tmp_path / f"{count}.mkv", poor + good[:count], "ffv1") for count in (0, 2, 5)]
    readings = printed("confocal", *videos, "--model", model, "--json")
    assert [each["diagnosis"] for each in readings] == [None, None, "non-neoplasm"]
    assert {each["neoplasm_probability"] for each in readings[0]["frames"]} == {None}


def test_its_quality_network_is_a_scorer_too(model, tmp_path):
    stills = [
        save(tmp_path / "a.png", frame("neoplasm", 4000)),
        save(tmp_path / "b.png", frame("neoplasm", 4000, FAULTS[0])),
    ]
    rated = printed("quality", *stills, "--kind", "confocal", "--model", model / "quality", "--json")
    assert [each["qualified"] for each in rated] == [True, False]


@pytest.mark.skipif(not DATA.is_dir(), reason="the evaluation data is not beside this checkout")
def test_it_runs_on_real_confocal_frames(model):
    [reading] = printed("confocal", DATA / "confocal", "--model", model, "--json")
    assert len(reading["frames"]) == 27
