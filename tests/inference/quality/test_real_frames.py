"""The scores' targets, on other people's frames. They are not part of the repository."""

import csv

import numpy as np
import pytest
from scipy.stats import spearmanr

from inference.quality.rating import rate
from inference.quality.scales import Kind
from inference.video.studies import Study
from surveillance.stats.validation.agreement import cohen_kappa
from tests.inference.test_real_footage import DATA, pytestmark, stills  # noqa: F401


def scores(files, name, kind=Kind.COLON):
    return rate(Study(DATA, tuple(files)), kind).quality.samples[name]


@pytest.mark.parametrize("distortion", ["defocus_blur", "motion_blur", "UI"])
def test_objective_quality_falls_with_distortion(distortion):
    names = ["original.jpg", *(f"{distortion}_{level}.jpg" for level in range(1, 5))]
    series = [scores([folder / name for name in names], "objective") for folder in (DATA / "distorted").iterdir()]
    assert np.mean([spearmanr(range(5), each).statistic for each in series]) <= -0.9


def test_cleansing_rises_with_the_boston_score():
    files = stills("bowel-prep")
    assert spearmanr([int(file.parent.name) for file in files], scores(files, "cleansing")).statistic >= 0.7


def test_capsule_cleansing_agrees_with_the_grades():
    rows = list(csv.DictReader((DATA / "capsule" / "grades.csv").read_text().splitlines()))
    graded = scores([DATA / "capsule" / row["file"] for row in rows], "cleansing", Kind.CAPSULE).round()
    assert cohen_kappa([float(row["grade"]) for row in rows], graded.tolist(), "quadratic").value >= 0.7
