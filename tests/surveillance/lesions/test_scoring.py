import numpy as np
import pytest

from inference.measurement import BOX
from surveillance.lesions.detection import difference
from surveillance.lesions.marking import corners
from surveillance.lesions.scoring import Marks, score
from surveillance.stats.validation.proportions import wilson

HERE, THERE = (100, 100, 200, 200), (400, 100, 500, 200)


def scored(drawn, *lesions, unmeasured=()):
    boxes = np.array(sorted((frame, place, 0.9) for frames, place in drawn for frame in frames), BOX)
    measured = np.ones(300, bool)
    measured[list(unmeasured)] = False
    return score(boxes, measured, lesions)


def test_frames_are_split_between_the_lesions_and_the_rest():
    drawn = [(range(10, 20), THERE), (range(45, 70), HERE), (range(45, 50), THERE)]
    found = scored(drawn, Marks([range(30, 60)]), Marks([range(100, 130)]))
    seen, missed = found.lesions
    assert (seen.frames, seen.alerted_frames, seen.first_alert_s, seen.held) == (30, 15, 0.5, True)
    assert (missed.alerted_frames, missed.first_alert_s, missed.held, missed.iou) == (0, None, False, None)
    assert (found.outside_frames, found.outside_flagged_frames) == (240, 20)


def test_time_to_first_alert_is_measured_time_in_view():
    found = scored([([2, 200], HERE)], Marks([range(30), range(200, 230)]), unmeasured=range(15))
    assert (found.lesions[0].frames, found.lesions[0].first_alert_s, found.lesions[0].held) == (45, 0.5, False)


def test_a_lesion_on_no_measured_frame_is_not_a_miss():
    found = scored([], Marks([range(30)], [(5, corners(*HERE))]), unmeasured=range(30))
    assert (found.lesions[0].frames, found.lesions[0].iou) == (0, None)


def test_one_outline_rules_out_the_whole_event_of_a_box_that_is_elsewhere():
    marks = Marks([range(60)], [(20, corners(*HERE))])
    (lesion,) = scored([(range(30), THERE)], marks).lesions
    assert (lesion.alerted_frames, lesion.iou, lesion.dice) == (0, 0, 0)
    (lesion,) = scored([(range(30), THERE), (range(15, 40), HERE)], marks).lesions
    assert (lesion.alerted_frames, lesion.first_alert_s, lesion.iou) == (25, 0.5, 1)


def test_iou_and_dice_are_against_the_area_that_all_experts_outlined():
    experts = [corners(100, 100, 200, 200), corners(150, 100, 250, 200), [(150, 100), (250, 100), (150, 200)]]
    (lesion,) = scored([([0], HERE)], Marks([range(30)], [(0, points) for points in experts])).lesions
    consensus = 50 * (100 + 50) / 2
    assert lesion.iou == pytest.approx(consensus / 10_000)
    assert lesion.dice == pytest.approx(2 * consensus / (consensus + 10_000))
    assert lesion.expert_agreement == pytest.approx(consensus / 15_000)


def test_a_frame_on_which_the_experts_share_nothing_judges_no_box():
    (lesion,) = scored([([0], HERE)], Marks([range(30)], [(0, corners(*HERE)), (0, corners(*THERE))])).lesions
    assert (lesion.alerted_frames, lesion.outlined_frames, lesion.expert_agreement) == (1, 0, 0)


def test_the_difference_of_two_sensitivities_agrees_with_statsmodels():
    from statsmodels.stats.proportion import confint_proportions_2indep

    expected = confint_proportions_2indep(56, 70, 48, 80, method="newcomb")
    assert difference(wilson(48, 80), wilson(56, 70)) == pytest.approx((0.2, *expected))
