import numpy as np
import pytest

from surveillance.stats.validation.proportions import clustered_wilson, wilson


def percents(proportion):
    return tuple(round(100 * each, 1) for each in (proportion.value, proportion.low, proportion.high))


def test_barrett_table_3():
    assert percents(wilson(786, 956)) == (82.2, 79.7, 84.5)
    assert percents(wilson(416, 557)) == (74.7, 70.9, 78.1)


def test_no_cases_give_no_proportion():
    assert wilson(0, 0) is None
    assert clustered_wilson([]) is None


@pytest.mark.parametrize("hits", [0, 1, 69, 75])
def test_copies_of_a_case_add_nothing(hits):
    flags = np.arange(75) < hits
    assert percents(clustered_wilson(flags)) == percents(wilson(hits, 75))
    assert percents(clustered_wilson(np.tile(flags, 3), np.tile(np.arange(75), 3))) == percents(wilson(hits, 75))


def test_counts_by_patient_equal_their_cases():
    by_case = clustered_wilson([1, 1, 0, 0, 0, 1, 1, 1, 0], list("aaabbcccc"))
    assert percents(clustered_wilson([2, 0, 3], totals=[3, 2, 4])) == percents(by_case)


def test_one_patient_is_worth_one_case():
    assert clustered_wilson([1, 0] * 50, ["a"] * 100).effective == 1


def test_weights_move_the_value_and_widen_the_interval():
    weighted = clustered_wilson([1] * 50 + [0] * 50, weights=[1] * 50 + [9] * 50)
    assert weighted.value == pytest.approx(0.1)
    assert weighted.effective == pytest.approx(500**2 / (50 + 50 * 81))


@pytest.mark.parametrize(("patients", "truth", "correlation"), [(12, 0.8, 0.3), (35, 0.9, 0.5), (60, 0.75, 0.1)])
def test_clustered_intervals_cover_where_plain_ones_do_not(patients, truth, correlation):
    random, clustered, plain = np.random.default_rng(1), [], []
    for _ in range(600):
        totals = random.geometric(1 / 15, patients)
        spread = 1 / correlation - 1
        hits = random.binomial(totals, random.beta(truth * spread, (1 - truth) * spread, patients))
        for covered, found in (
            (clustered, clustered_wilson(hits, totals=totals)),
            (plain, wilson(hits.sum(), totals.sum())),
        ):
            covered.append(found.low <= truth <= found.high)
    assert 0.93 <= np.mean(clustered) <= 0.995
    assert np.mean(plain) < 0.8
