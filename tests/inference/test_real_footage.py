"""Other people's footage, which the weights were never trained on. It is not part of the repository."""

import json
from pathlib import Path

import pytest

from inference import View, analyze
from tests.inference.clips import flagged

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the evaluation data is not beside this checkout")


def stills(*folders):
    found = sorted(file for name in folders for file in (DATA / name).rglob("*") if file.suffix in {".jpg", ".png"})
    assert found
    return found


def test_each_marked_still_gives_its_one_box():
    assert {still.name: count for still in stills("overlays") if (count := len(analyze(still).boxes)) != 1} == {}


def test_unmarked_mucosa_is_measured_and_gives_no_box():
    results = {
        still: analyze(still) for still in stills("mucosa", "hard-negatives", "bowel-prep", "capsule", "distorted")
    }
    assert [still for still, result in results.items() if len(result.boxes) or result.views[0] != View.INSIDE] == []


def test_the_marked_clip():
    truth = json.loads((DATA / "overlays" / "green_labelled.truth.json").read_text())
    measurement = analyze(DATA / "overlays" / truth["video"])
    assert (measurement.frames, flagged(measurement)) == (truth["frames"], truth["flagged"])
