import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from surveillance.stats.classical import mann_whitney, t_test, welch_interval

SIZES = [(1, 5), (2, 2), (3, 700), (7, 9), (50, 50), (51, 50), (400, 300)]


def sides(sizes, shift, decimals):
    rng = np.random.default_rng(sizes)
    return [list(rng.normal(mean, 1 + mean, n).round(decimals)) for n, mean in zip(sizes, (0, shift), strict=True)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("pooled", [True, False])
@pytest.mark.parametrize("sizes", SIZES)
def test_t_tests_agree_with_scipy(sizes, pooled):
    for first, second in (sides(sizes, 0, 12), sides(sizes, 3, 1), ([0.0] * sizes[0], sides(sizes, 1, 12)[1])):
        expected = stats.ttest_ind(first, second, equal_var=pooled).pvalue
        assert t_test(first, second, pooled=pooled) == (
            None if np.isnan(expected) else pytest.approx(expected, 1e-9, 0)
        )


@pytest.mark.parametrize("sizes", SIZES[1:])
def test_welchs_interval_agrees_with_scipy(sizes):
    first, second = sides(sizes, 1, 12)
    expected = stats.ttest_ind(second, first, equal_var=False).confidence_interval(0.9)
    assert welch_interval(first, second, 0.9) == pytest.approx(list(expected))
    assert welch_interval([], second, 0.9) is None


@pytest.mark.parametrize("decimals", [0, 12])
@pytest.mark.parametrize("sizes", SIZES)
def test_the_rank_test_agrees_with_scipy(sizes, decimals):
    for shift in (0, 0.5, 20):
        first, second = sides(sizes, shift, decimals)
        exact = len({*first, *second}) == sum(sizes) and sizes[0] * sizes[1] <= 2500
        expected = stats.mannwhitneyu(first, second, method="exact" if exact else "asymptotic").pvalue
        assert mann_whitney(first, second) == mann_whitney(second, first) == pytest.approx(expected, 1e-9, 0)


def test_sides_that_never_vary_have_no_t_test_and_ranks_that_say_nothing():
    assert t_test([1, 1], [2, 2], pooled=True) is None
    assert mann_whitney([1, 1], [1, 1]) == 1


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        ("compare", {"scipy.stats"}),
        ("monitor --baseline 10", {"scipy"}),
        ("study --truth group --positive 1 --score frames --score flagged_frames", {"scipy.stats", "scipy.optimize"}),
    ],
)
def test_commands_load_no_slow_library_that_they_do_not_need(tmp_path, arguments, unneeded):
    rows = (f"{n % 2},{9000 + n},{100 + n * 37 % 90}" for n in range(40))
    (table := tmp_path / "table.csv").write_text("\n".join(["group,frames,flagged_frames", *rows]))
    script = "import sys, cadewatch.cli\ntry: cadewatch.cli.main()\nfinally: print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script, *arguments.split(), table], text=True)
    loaded = set(output.splitlines()[-1].split())
    assert "numpy" in loaded
    assert not loaded & {"bs4", "django", "matplotlib", "pandas", "statsmodels", *unneeded}
