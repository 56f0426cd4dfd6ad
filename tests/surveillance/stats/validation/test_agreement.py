import numpy as np
import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from surveillance.stats.validation.agreement import cohen_kappa, fleiss_kappa

TABLE = np.array([[22, 5, 1, 0], [4, 17, 6, 1], [0, 7, 12, 3], [1, 0, 4, 9]])
FIRST, SECOND = (np.repeat(axis.ravel(), TABLE.ravel()).tolist() for axis in np.indices(TABLE.shape))


@pytest.mark.parametrize("weighting", ["plain", "linear", "quadratic"])
def test_the_interval_is_that_of_statsmodels(weighting):
    expected = cohens_kappa(TABLE, wt=None if weighting == "plain" else weighting)
    found = cohen_kappa(FIRST, SECOND, weighting)
    assert (found.value, found.low, found.high) == pytest.approx(
        (expected.kappa, expected.kappa_low, expected.kappa_upp)
    )


def test_words_are_weighted_along_their_scale():
    words = ["poor", "fair", "good", "excellent"]
    found = cohen_kappa([words[i] for i in FIRST], [words[i] for i in SECOND], "linear", scale=words)
    assert found.value == pytest.approx(cohen_kappa(FIRST, SECOND, "linear").value)


def test_a_grade_that_nobody_gave_keeps_its_place():
    first, second = [1, 2, 5, 5, 2, 1], [1, 5, 5, 2, 1, 1]
    on_scale = cohen_kappa(first, second, "linear", scale=[1, 2, 3, 4, 5])
    assert cohen_kappa(first, second, "linear").value == pytest.approx(on_scale.value)


def test_one_answer_throughout_has_no_kappa():
    assert cohen_kappa("aaa", "aaa") is None
    assert cohen_kappa([], []) is None
    assert fleiss_kappa(["aaa"] * 3) is None


def test_a_few_perfect_agreements_prove_little():
    few, many = (cohen_kappa("ab" * cases, "ab" * cases) for cases in (3, 300))
    assert few.value == few.high == 1
    assert few.low < 0.3 < 0.98 < many.low < 1


def test_copies_of_a_case_do_not_narrow_the_interval():
    once = cohen_kappa(FIRST, SECOND)
    copied = cohen_kappa(FIRST * 5, SECOND * 5, patients=list(range(len(FIRST))) * 5)
    assert copied.low == pytest.approx(once.low, abs=0.005)


def test_the_interval_for_three_raters_covers():
    random, covered = np.random.default_rng(2), []
    for _ in range(400):
        causes = random.integers(4, size=100)
        # Each rater sees the cause seven times in ten and otherwise guesses, so kappa is 0.7².
        found = fleiss_kappa(
            np.where(random.random((3, 100)) < 0.7, causes, random.integers(4, size=(3, 100))).tolist()
        )
        covered.append(found.low <= 0.49 <= found.high)
    assert 0.92 <= np.mean(covered) <= 0.98


def test_the_interval_by_patient_covers():
    random, covered = np.random.default_rng(3), []
    for _ in range(300):
        patients = np.repeat(np.arange(40), random.geometric(1 / 6, 40))
        first = random.integers(3, size=len(patients))
        # Some patients are easy and some hard. The second rater follows the first six times in ten overall.
        follows = random.random(len(patients)) < random.beta(1.2, 0.8, 40)[patients]
        second = np.where(follows, first, random.integers(3, size=len(patients)))
        found = (cohen_kappa(first.tolist(), second.tolist(), patients=given) for given in (patients, None))
        covered.append([kappa.low <= 0.6 <= kappa.high for kappa in found])
    clustered, plain = np.mean(covered, axis=0)
    assert plain < 0.85 < 0.93 <= clustered <= 0.995
