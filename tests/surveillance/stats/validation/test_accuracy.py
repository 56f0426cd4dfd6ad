import numpy as np
import pytest

from surveillance.stats.validation.accuracy import accuracy_of, at_prevalence
from surveillance.stats.validation.proportions import wilson
from surveillance.stats.validation.wording import share
from tests.surveillance.stats.validation.tables import study


def test_barrett_table_3_from_its_cases():
    counts = {(1, 1, 1): 462, (1, 0, 1): 52, (0, 0, 1): 268, (0, 1, 1): 91}
    counts |= {(1, 1, 0): 324, (1, 0, 0): 118, (0, 0, 0): 148, (0, 1, 0): 50}
    truth, cade, adequate = np.repeat(list(counts), list(counts.values()), axis=0).T
    table = {"neoplastic": truth, "cade": cade, "adequate": adequate}
    found = study(table, truth="neoplastic", positive=["1"], scores=["cade"], gate="adequate")
    alone, gated = (side["scores"][0]["at_cutoff"] for side in (found, found["gate"]["passed"]))
    assert (share(alone["sensitivity"]), share(alone["specificity"])) == (
        "82.2% (79.7 to 84.5)",
        "74.7% (70.9 to 78.1)",
    )
    assert [share(gated[key])[:5] for key in ("sensitivity", "specificity")] == ["89.9%", "74.7%"]
    assert (found["gate"]["stopped"]["positives"], found["gate"]["stopped"]["negatives"]) == (442, 198)
    assert "stops 442 of 956 positive cases" in found["warnings"][0]


def test_confocal_table_2_counts_each_video_once():
    truth, calls = np.repeat([[1, 1], [1, 0], [0, 0], [0, 1]], [69, 6, 101, 11], axis=0).T
    table = {"truth": truth, "iCLE": calls, "a": calls, "b": calls, "c": calls}
    found = study(table, truth="truth", positive=["1"], device="iCLE", experts=["a", "b", "c"])
    for group in found["readers"]["groups"]:
        assert [share(group["calls"][key])[:5] for key in ("accuracy", "ppv", "npv")] == ["90.9%", "86.3%", "94.4%"]
        # The paper prints 88.5 to 93.3, as of 561 videos.
        assert share(group["calls"]["accuracy"]) == share(vars(wilson(170, 187))) == "90.9% (85.9 to 94.2)"


def test_f1():
    truth, called = np.repeat([[1, 1], [1, 0], [0, 0], [0, 1]], [30, 10, 50, 5], axis=0).T.astype(bool)
    f1 = accuracy_of(truth, called, np.arange(95)).f1
    assert f1.low < f1.value == pytest.approx(60 / 75)


def test_nothing_called_positive_has_no_ppv():
    found = accuracy_of(np.array([True, False]), np.array([False, False]), np.arange(2))
    assert (found.ppv, found.f1.value) == (None, 0)


def test_predictive_values_follow_bayes_rule():
    found = at_prevalence(wilson(90, 100), wilson(80, 100), 0.01)
    assert found.ppv.value == pytest.approx(0.009 / (0.009 + 0.198))
    assert found.npv.value == pytest.approx(0.792 / (0.792 + 0.001))


def test_no_false_positive_in_a_few_cases_does_not_prove_a_high_ppv():
    ppv = at_prevalence(wilson(20, 20), wilson(20, 20), 0.01).ppv
    assert ppv.low < 0.1 < ppv.value == ppv.high == 1


def test_the_interval_at_a_prevalence_covers():
    random, true_ppv = np.random.default_rng(6), 0.045 / (0.045 + 0.095)
    found = [at_prevalence(*(wilson(random.binomial(n, 0.9), n) for n in (50, 80)), 0.05).ppv for _ in range(600)]
    assert 0.93 <= np.mean([ppv.low <= true_ppv <= ppv.high for ppv in found]) <= 0.98
