import numpy as np
import pytest
from scipy import stats

from surveillance.stats import permutation
from surveillance.stats.permutation import permutation_test


def scipy_p(first, second):
    def statistic(a, b, axis):
        return np.abs(stats.ttest_ind(a, b, equal_var=False, axis=axis).statistic)

    return stats.permutation_test((first, second), statistic, alternative="greater", n_resamples=np.inf).pvalue


@pytest.mark.filterwarnings("ignore:Precision loss")
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([1.2, 3.4, 0.7, 5.5, 2.1], [4.0, 9.1, 3.3, 7.7, 6.0, 12.5, 2.9]),
        ([0, 0, 0, 1, 2], [0, 1, 1, 2, 2, 5]),
        ([0.1, 0.2, 0.3], [0.3, 0.2, 0.1]),
        ([0.4, 9.0], [1, 2, 3, 4, 5, 6, 7, 8]),
    ],
)
def test_the_exact_test_agrees_with_scipy(first, second):
    result = permutation_test(first, second, seed=1)
    assert result.exact
    assert result.p_value == pytest.approx(scipy_p(first, second))


def test_sides_with_no_spread():
    assert permutation_test([0.1] * 5, [0.7] * 5, seed=1).p_value == 2 / 252
    assert permutation_test([0.1] * 5, [0.1] * 6, seed=1).p_value == 1
    assert permutation_test([0] * 50, [0] * 60, seed=1).p_value == 1


def test_sampling_comes_close_to_the_exact_answer(monkeypatch):
    first, second = [1.2, 3.4, 0.7, 5.5, 2.1, 4.4], [4.0, 9.1, 3.3, 1.7, 6.0, 12.5, 2.9]
    exact = permutation_test(first, second, seed=1)
    monkeypatch.setattr(permutation, "EXACT_UP_TO", 0)
    sampled = permutation_test(first, second, seed=1)
    assert not sampled.exact
    assert sampled.p_value == pytest.approx(exact.p_value, abs=0.005)


def test_a_sampled_result_depends_on_the_seed_alone():
    first, second = [(k * 37 % 101) / 10 for k in range(150)], [(k * 53 % 109) / 10 for k in range(150)]
    result = permutation_test(first, second, seed=1)
    assert permutation_test(second[::-1], first[::-1], seed=1) == result
    assert permutation_test(first, second, seed=2) != result
    assert result.p_value == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue, abs=0.02)
