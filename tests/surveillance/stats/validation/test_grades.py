import numpy as np
import pytest
from scipy import stats

from tests.surveillance.stats.validation.tables import study

SAMPLES = {"2": [4.1, 4.4, 3.8, 4.6, 4.0], "9": [3.4, 3.9, 3.1, 3.6], "10": [2.9, 2.5, 3.3]}
TABLE = {
    "grade": [grade for grade, scores in SAMPLES.items() for _ in scores],
    "cleansing": [score for scores in SAMPLES.values() for score in scores],
}


def graded(table=TABLE, **choices):
    return study(table, scores=["cleansing"], grade="grade", **choices)["grades"][0]


def test_anova_and_dunnett_against_the_lowest_grade():
    found = graded()
    assert [grade["name"] for grade in found["grades"]] == ["2", "9", "10"]
    assert found["anova"]["p_value"] == pytest.approx(stats.f_oneway(*SAMPLES.values()).pvalue)
    expected = stats.dunnett(SAMPLES["9"], SAMPLES["10"], control=SAMPLES["2"], rng=1).pvalue
    assert [contrast["p_value"] for contrast in found["dunnett"]] == pytest.approx(expected, abs=0.002)


def test_another_reference():
    first, _ = graded(reference_grade="10")["dunnett"]
    assert (first["grade"], first["value"]) == ("2", pytest.approx(4.18 - 2.9))
    assert first["low"] < first["value"] < first["high"]


def test_a_patient_counts_once_in_a_grade():
    copied = {name: cells * 3 for name, cells in TABLE.items()} | {"patient": np.tile(np.arange(12), 3)}
    assert graded(copied)["anova"] == pytest.approx(graded()["anova"])


@pytest.mark.parametrize(("grades", "scores"), [("AAAA", [1, 2, 3, 4]), ("AABB", [1, 1, 2, 2]), ("AB", [1, 2])])
def test_no_test_without_two_grades_and_spread(grades, scores):
    assert graded({"grade": list(grades), "cleansing": scores})["anova"] is None
