import numpy as np
import pytest
from scipy import stats

from surveillance.stats.validation.agreement import cohen_kappa
from surveillance.stats.validation.design import DesignError
from surveillance.stats.validation.readers import mcnemar
from surveillance.stats.validation.sample_size import Assumptions, sample_sizes
from surveillance.tables.errors import TableError
from tests.surveillance.stats.validation.tables import study


def test_mcnemar_is_exact_and_copies_add_nothing():
    differences = np.repeat([1.0, -1, 0], [12, 3, 40])
    expected = pytest.approx(stats.binomtest(3, 15).pvalue)
    assert mcnemar(differences, np.arange(55)) == expected
    assert mcnemar(np.tile(differences, 3), np.tile(np.arange(55), 3)) == expected
    assert mcnemar(np.zeros(5), np.arange(5)) == 1


def test_mcnemar_by_patient_holds_its_level():
    random, rejected = np.random.default_rng(7), []
    for _ in range(500):
        patients = np.repeat(np.arange(50), random.geometric(1 / 4, 50))
        right = [random.random((3, len(patients))) < random.beta(4, 1, 50)[patients] for _ in "ab"]
        rejected.append(mcnemar(right[0].mean(axis=0) - right[1].mean(axis=0), patients) < 0.05)
    assert 0.02 <= np.mean(rejected) <= 0.07


def test_groups_are_compared_on_the_cases_that_both_read():
    table = {"truth": list("yyyyyyyynn"), "alone": [*"nnnnnny", "", *"nn"], "helped": list("yyyyyyyyny")}
    found = study(table, truth="truth", positive=["yes"], non_experts=["alone"], assisted=["helped"])
    sensitivity = found["readers"]["comparisons"][1]
    assert (sensitivity["measure"], sensitivity["cases"]) == ("sensitivity", 7)
    assert (sensitivity["difference"], sensitivity["p_value"]) == pytest.approx((-6 / 7, 2 / 2**6))
    assert sensitivity["holm_p"] == pytest.approx(3 * 2 / 2**6)


def test_readers_may_call_a_class_that_the_truth_splits():
    table = {"histology": ["SCC", "HGIN", "normal", "normal"], "iCLE": ["neoplasm", "benign", "benign", "benign"]}
    found = study(table, truth="histology", positive=["SCC", "HGIN", "neoplasm"], device="iCLE")
    calls = found["readers"]["groups"][0]["calls"]
    assert (calls["true_positives"], calls["false_negatives"], calls["true_negatives"]) == (1, 1, 2)


def test_a_call_in_other_words_is_refused():
    table = {"truth": ["ill", "well", "ill"], "reader": ["ill", "well", "unsure"]}
    with pytest.raises(TableError, match="row 4, column reader: 'unsure' is neither yes nor no"):
        study(table, truth="truth", positive=["ill"], experts=["reader"])


def test_readers_of_one_class_have_a_sensitivity_alone():
    found = study({"truth": list("yyy"), "reader": list("yyn")}, truth="truth", positive=["y"], device="reader")
    assert found["readers"]["groups"][0]["calls"]["specificity"] is None
    assert "sensitivity 66.7%" in found["summary"]


def test_worded_ratings_are_weighted_only_along_a_scale():
    first, second = [0, 1, 2, 2, 1, 0, 2], [0, 2, 2, 1, 1, 0, 2]
    words = ["poor", "fair", "good"]
    table = {"a": [words[i] for i in first], "b": [words[i].upper() for i in second]}
    (unordered,) = study(table, raters=["a", "b"])["agreement"]["pairs"]
    (ordered,) = study(table, raters=["a", "b"], scale="Poor, fair, good")["agreement"]["pairs"]
    assert unordered["linear"] is None
    assert unordered["plain"]["value"] == pytest.approx(cohen_kappa(first, second).value)
    assert ordered["quadratic"]["value"] == pytest.approx(cohen_kappa(first, second, "quadratic").value)


def test_the_confocal_papers_sample_size():
    fixed, _ = sample_sizes(Assumptions(0.8, 0.9, power=0.9, dropout=0.2))
    assert (fixed.positives, fixed.to_enrol) == (137, 172)


def test_the_paired_size_has_its_power():
    _, paired = sample_sizes(Assumptions(0.8, 0.9))
    gained, lost, _ = np.random.default_rng(8).multinomial(paired.positives, [0.18, 0.08, 0.74], 5000).T
    assert np.mean((gained - lost) / np.sqrt(gained + lost) > 1.96) == pytest.approx(0.9, abs=0.02)


def test_rarity_and_shared_patients_ask_for_more_cases():
    fixed, _ = sample_sizes(Assumptions(0.8, 0.9, prevalence=0.25, cases_a_patient=3))
    assert (fixed.positives, fixed.to_enrol) == (274, 4 * 274)


@pytest.mark.parametrize("sensitivities", [(80, 90), (0.8, 0.8), (float("nan"), 0.9)])
def test_impossible_assumptions_are_refused(sensitivities):
    with pytest.raises(DesignError, match="sensitivit"):
        Assumptions(*sensitivities)
