import json

import numpy as np
import pytest

from surveillance.stats import wording
from surveillance.stats.comparison import compare
from surveillance.stats.groups import Group, Tally
from surveillance.stats.ratio import ratio_interval


def compared(first, second):
    return compare(
        *(Group(n, tuple(Tally(10_000, f) for f in flagged)) for n, flagged in (("A", first), ("B", second)))
    )


STEADY = [480, 490, 500, 510, 520]


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        (STEADY[:4], [2000] * 9, "too_few"),
        (STEADY, [900, 950, 1000, 1100, 1200], "worse"),
        (STEADY, [540, 545, 550, 555, 560], "worse"),
        ([0] * 5, STEADY, "worse"),
        (STEADY, [100, 150, 200, 250, 300], "lower"),
        (STEADY, [0] * 5, "lower"),
        (STEADY, [470, 495, 505, 515, 540], "within_margin"),
        (STEADY, [100, 300, 500, 900, 1200], "inconclusive"),
        ([1] * 5, [1] * 5, "inconclusive"),
        ([0] * 5, [0] * 5, "inconclusive"),
    ],
)
def test_verdicts(first, second, verdict):
    assert compared(first, second).verdict == verdict


@pytest.mark.parametrize("second", [[100, 150, 200, 250, 300], [470, 480, 495, 505, 520], [9, 20, 400, 700, 1200]])
def test_a_lower_mean_is_never_called_better(second):
    assert "a lower FPD does not prove a better device" in wording.sentence(compared(STEADY, second))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("first", [[], [0], [7], [0, 0], [7, 7], [10_000] * 5, STEADY])
@pytest.mark.parametrize("second", [[], [0], [7], [0] * 5, STEADY])
def test_what_is_not_defined_is_null(first, second):
    comparison = compared(first, second)
    result = json.loads(json.dumps(wording.as_json(comparison), allow_nan=False))
    assert (result["p_value"] is None) == (min(len(first), len(second)) < 2)
    assert (result["ratio"] is None) == (not any(first) or not second)
    assert (result["groups"][0]["mean_fpd_percent"] is None) == (not first)
    assert ("Procedures", str(len(first)), str(len(second))) in wording.measure_rows(comparison)


def test_a_side_with_no_flagged_frame_is_pointed_out():
    comparison = compared(STEADY, [0] * 5)
    assert (comparison.ratio, comparison.ratio_ci) == (0, None)
    assert wording.cautions(comparison)[0].startswith("B has no flagged frame at all")


def test_a_small_figure_does_not_read_as_zero():
    assert [wording.figure(value) for value in (0, 0.0031, 0.05, 2.469)] == ["0.00", "0.0031", "0.050", "2.47"]


def test_the_interval_covers_from_six_procedures_a_side():
    rng = np.random.default_rng(3)

    def draw(mean):
        return Group("", tuple(Tally(10_000, k) for k in rng.negative_binomial(4, 4 / (4 + mean), 6).tolist()))

    intervals = [ratio_interval(draw(400), draw(800), 0.95) for _ in range(2000)]
    assert 0.93 <= np.mean([low <= 2 <= high for low, high in intervals]) <= 0.97
