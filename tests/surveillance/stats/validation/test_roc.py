from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from surveillance.stats.validation import roc
from surveillance.stats.validation.decisions import decision_curve
from tests.surveillance.stats.validation.tables import study

ASAH = Path(__file__).parents[5] / "shared/data/stats/aSAH.csv"


@pytest.mark.skipif(not ASAH.exists(), reason="../shared is absent")
def test_the_published_answers_for_asah():
    paired = study(ASAH.read_bytes(), truth="outcome", positive=["Poor"], scores=["wfns", "s100b"])
    assert paired["score_pairs"][0]["difference"]["z"] == pytest.approx(2.208984, abs=1e-6)
    assert paired["delong_p"] == pytest.approx(0.027176, abs=1e-6)
    (ndka,) = study(ASAH.read_bytes(), truth="outcome", positive=["Poor"], scores=["ndka"])["scores"]
    assert [ndka["auc"], *ndka["auc_ci"]] == pytest.approx([0.611958, 0.501245, 0.722671], abs=1e-6)


@pytest.fixture
def tied():
    random = np.random.default_rng(3)
    truth = random.random(90) < 0.4
    return truth, *(np.round(random.normal(truth * skill)) for skill in (1.5, 0.7))


def test_delong_with_ties_equals_its_definition_over_all_pairs(tied):
    truth, first, second = tied
    wins = [(np.sign(score[truth][:, None] - score[~truth]) + 1) / 2 for score in (first, second)]
    covariance = np.cov([w.mean(1) for w in wins]) / truth.sum() + np.cov([w.mean(0) for w in wins]) / (~truth).sum()
    area = roc.auc(truth, first, np.arange(90))
    assert area.value == pytest.approx(stats.mannwhitneyu(first[truth], first[~truth]).statistic / wins[0].size)
    assert area.value - area.low == pytest.approx(stats.norm.ppf(0.975) * covariance[0, 0] ** 0.5)
    z = (wins[0].mean() - wins[1].mean()) / np.sqrt([1, -1] @ covariance @ [1, -1])
    assert roc.delong(truth, first, second, np.arange(90)).p_value == pytest.approx(2 * stats.norm.sf(abs(z)))


def test_scores_that_rank_alike_do_not_differ(tied):
    truth, first, _ = tied
    assert roc.delong(truth, first, np.exp(first), np.arange(90)).p_value == 1


def test_the_best_cutoff_beats_every_other(tied):
    truth, score, _ = tied
    youden = {value: (score[truth] >= value).mean() - (score[~truth] >= value).mean() for value in np.unique(score)}
    assert roc.best_cutoff(truth, score) == max(youden, key=youden.get)


def test_a_thinned_curve_keeps_its_ends_and_its_area():
    random = np.random.default_rng(4)
    truth = random.random(20_000) < 0.3
    score = np.maximum(random.normal(truth), 0)
    points = roc.curve(truth, score)
    assert len(points) <= roc.MOST_POINTS
    assert (points[0], points[-1]) == ((0, 0), (1, 1))
    across, up = np.array(points).T
    assert np.trapezoid(up, across) == pytest.approx(roc.auc(truth, score, np.arange(20_000)).value, abs=0.001)


def test_clustered_aucs_cover_and_their_test_holds_its_level():
    random, true_auc, outcomes = np.random.default_rng(5), stats.norm.cdf(1 / 2**0.5), []
    for _ in range(500):
        patients = np.repeat(np.arange(40), random.geometric(1 / 10, 40))
        truth = patients < 16
        one, other = (
            (random.normal(size=40)[patients] + random.normal(size=len(truth))) / 2**0.5 + truth for _ in "ab"
        )
        clustered, plain = (roc.auc(truth, one, codes) for codes in (patients, np.arange(len(truth))))
        covered = [area.low <= true_auc <= area.high for area in (clustered, plain)]
        outcomes.append([*covered, roc.delong(truth, one, other, patients).p_value < 0.05])
    clustered, plain, rejected = np.mean(outcomes, axis=0)
    assert 0.93 <= clustered <= 0.995
    assert plain < 0.7
    assert 0.005 <= rejected <= 0.06


def test_one_positive_patient_says_nothing_of_the_auc():
    truth = np.arange(40) < 20
    area = roc.auc(truth, truth + np.sin(np.arange(40)), np.where(truth, 0, np.arange(40)))
    assert (area.low, area.high) == (0, 1)


def test_net_benefit_by_hand():
    truth, risk = np.array([True] * 4 + [False] * 6), np.array([0.9, 0.6, 0.2, 0.1, 0.7, 0.2, 0.1, 0.1, 0.05, 0.05])
    curve, at_a_fifth = decision_curve(truth, risk >= 0.5, risk, None), 19
    assert curve.as_risk[at_a_fifth] == pytest.approx(3 / 10 - 2 / 10 / 4)
    assert curve.at_cutoff[at_a_fifth] == pytest.approx(2 / 10 - 1 / 10 / 4)
    assert curve.act_on_all[at_a_fifth] == pytest.approx(4 / 10 - 6 / 10 / 4)
    # At a prevalence of 10% the odds fall sixfold, so a risk of 60% here is one of 20% there.
    assert decision_curve(truth, risk >= 0.5, risk, 0.1).as_risk[at_a_fifth] == pytest.approx(0.1 / 2 - 0.9 / 6 / 4)
