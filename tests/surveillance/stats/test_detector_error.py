import numpy as np
import pytest

from surveillance.stats.comparison import Verdict, compare
from surveillance.stats.detector_error import CheckedFrame, allow_for_error, check_detector
from surveillance.stats.groups import Group, Tally


def check(fpd=0.05, false=0, missed=0, flagged=100, unflagged=400):
    frames = [CheckedFrame(n % 40, True, n >= false, fpd * 1e6 / flagged) for n in range(flagged)]
    frames += [CheckedFrame(n % 40, False, n < missed, (1 - fpd) * 1e6 / unflagged) for n in range(unflagged)]
    return check_detector("A", frames)


def comparison(before, after):
    spread = np.linspace(0.8, 1.2, 12)
    sides = (tuple(Tally(10_000, round(100 * fpd * k)) for k in spread) for fpd in (before, after))
    return compare(*map(Group, "AB", sides))


def test_a_few_misses_among_the_many_unflagged_frames_cost_much_sensitivity():
    found = check(false=2, missed=4)
    assert found.sensitivity.percent == pytest.approx(100 * 4.9 / (4.9 + 0.95))  # Unweighted, it would be 96%.
    assert found.specificity.percent == pytest.approx(100 * 94.05 / (94.05 + 0.1))


def test_a_faultless_sample_still_has_an_interval():
    found = check().sensitivity
    assert (found.percent, found.high, round(found.low)) == (100, 100, 84)


def test_the_intervals_cover_the_truth():
    rng = np.random.default_rng(2)
    found = [check(false=rng.binomial(100, 0.05), missed=rng.binomial(400, 0.01)) for _ in range(150)]
    assert np.mean([one.sensitivity.low <= 100 * 4.75 / 5.7 <= one.sensitivity.high for one in found]) >= 0.93
    assert np.mean([one.specificity.low <= 100 * 94.05 / 94.3 <= one.specificity.high for one in found]) >= 0.93


def test_a_detector_that_is_blind_to_the_marker_has_no_sensitivity():
    assert check(fpd=0, flagged=0, missed=20).sensitivity.percent == 0
    assert check(fpd=0, flagged=0).sensitivity is None


@pytest.mark.parametrize(
    ("fpds", "second", "plain", "verdict"),
    [
        ((5, 10), {"fpd": 0.1}, Verdict.WORSE, Verdict.WORSE),
        ((5, 10), {"fpd": 0.1, "false": 50}, Verdict.WORSE, Verdict.INCONCLUSIVE),
        ((5, 2), {"fpd": 0.02}, Verdict.LOWER, Verdict.LOWER),
        ((5, 2), {"fpd": 0.02, "missed": 12}, Verdict.LOWER, Verdict.INCONCLUSIVE),
        ((5, 5), {}, Verdict.WITHIN_MARGIN, Verdict.WITHIN_MARGIN),
        ((5, 5), {"missed": 20}, Verdict.WITHIN_MARGIN, Verdict.INCONCLUSIVE),
        ((5, 10), {"fpd": 0.1, "flagged": 2, "unflagged": 8}, Verdict.WORSE, Verdict.INCONCLUSIVE),
    ],
)
def test_a_difference_that_the_detectors_error_could_explain_or_hide_is_inconclusive(fpds, second, plain, verdict):
    compared = comparison(*fpds)
    allowance = allow_for_error(compared, check(), check(**second))
    assert (compared.verdict, allowance.verdict, allowance.could_explain) == (plain, verdict, plain != verdict)


def test_unchecked_is_said_and_one_sides_error_can_be_enough():
    unchecked = allow_for_error(comparison(5, 10), None, None)
    assert (unchecked.verdict, "not been checked here on A or B" in unchecked.summary) == (Verdict.WORSE, True)
    half = allow_for_error(comparison(5, 10), None, check(fpd=0.1, false=50))
    assert (half.verdict, half.corrected_ratio) == (Verdict.INCONCLUSIVE, pytest.approx(1))
    assert "not been checked here on A," in half.summary
