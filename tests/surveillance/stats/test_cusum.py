import json

import numpy as np
import pytest
from scipy.stats import nbinom

from surveillance.stats import cusum, level
from surveillance.stats.groups import Tally
from surveillance.stats.limits import Allowance, Budget, Steps, cumulate, find_limits, first_over
from tests.program import cadewatch

# NIST/SEMATECH e-Handbook of Statistical Methods, 6.3.2.3.
NIST = [324.925, 324.675, 324.725, 324.35, 325.35, 325.225, 324.125, 324.525, 325.225, 324.6, 324.625, 325.15]
NIST += [328.325, 327.25, 327.825]


def procedures(count, fpd, seed=1):
    counts = np.random.default_rng(seed).negative_binomial(4, 4 / (4 + fpd * 10_000), count)
    return [Tally(10_000, flagged) for flagged in counts.tolist()]


def alarms_with_restarts(steps, limit):
    total = alarms = 0
    for step in steps.tolist():
        total = max(0, total + step)
        if total > limit:
            total, alarms = 0, alarms + 1
    return alarms


def test_the_sum_gives_the_handbooks_answer():
    sums = cumulate(np.array(NIST) - 325 - 0.3175)
    assert first_over(sums, 4.1959) == 14
    assert sums[-3:] == pytest.approx([3.01, 4.94, 7.45], abs=0.005)


@pytest.mark.parametrize(("shift", "published"), [(0, 117.59), (0.5, 17.35), (1.5, 3.75)])
def test_run_lengths_are_the_published_ones(shift, published):
    """Brook and Evans 1972, and Waldmann 1986: k 0.5 and h 3, on standard normal data."""
    steps = np.random.default_rng(1).normal(shift - 0.5, 1, (6000, int(12 * published)))
    assert np.mean([first_over(sums, 3) or len(sums) for sums in cumulate(steps)]) == pytest.approx(published, rel=0.04)


def test_the_limit_for_a_published_run_length_is_the_published_limit():
    def simulate(rng, streams, procedures):
        values = rng.standard_normal((streams, procedures))
        return [Steps(values - 0.5, -values - 0.5)]

    assert find_limits(simulate, Allowance(1000 / 117.59, 1000)) == pytest.approx((3, 3), abs=0.07)


def test_a_sum_goes_on_from_where_it_stopped():
    steps = np.random.default_rng(1).normal(0, 1, 50)
    whole = cumulate(steps)
    assert cumulate(steps[20:], whole[19]) == pytest.approx(whole[20:])


def test_evidence_is_the_negative_binomial_likelihood_ratio():
    counts = np.array([200.0, 500, 900])
    risen, same, fallen = (nbinom.logpmf(counts, 4, 4 / (4 + mean)) for mean in (500 * 1.85, 500, 500 / 1.85))
    steps = cusum.evidence(cusum.Reference(50, 0.05, 0.25, 10_000, 0), counts, [10_000] * 3)
    assert (*steps.rise, *steps.fall) == pytest.approx((*(risen - same), *(fallen - same)))


def test_a_smaller_budget_or_baseline_raises_the_limit():
    long, short = (cusum.Reference(size, 0.05, 0.25, 10_000, 0) for size in (50, 10))
    usual = cusum.limits([long], Budget())
    assert cusum.limits([long], Budget(chance=0.01)).rise > usual.rise
    assert cusum.limits([long, short], Budget()) == cusum.limits([short], Budget())
    assert cusum.limits([short], Budget()).rise > usual.rise
    assert 6 < cusum.procedures_to_notice(long, usual) < 7.5 < cusum.procedures_to_notice(long, usual, 1.5)


def test_an_allowance_is_kept_on_streams_that_it_has_not_seen():
    rng, alarms = np.random.default_rng(5), []
    limits = cusum.limits([cusum.Reference(50, 0.05, 0.25, 10_000, 0)], Allowance(0.5, 200))
    for _ in range(1500):
        stream = procedures(250, 0.05, seed=rng)
        steps = cusum.evidence(cusum.fit_reference(stream[:50]), *cusum.columns(stream[50:]))
        alarms.append([alarms_with_restarts(side, limit) for side, limit in zip(steps, limits, strict=True)])
    assert np.mean(alarms, 0) == pytest.approx([0.5, 0.5], rel=0.2)


def test_a_score_that_drops_is_noticed_and_a_steady_one_is_not():
    scores = np.random.default_rng(3).normal(4, 0.3, 150)
    usual = level.fit_level(scores[:50].tolist())
    limit = level.limits(usual, Budget()).fall
    assert first_over(cumulate(level.evidence(usual, scores[50:]).fall), limit) is None
    assert first_over(cumulate(level.evidence(usual, scores[50:] - 0.6).fall), limit) <= 8


def test_the_command_tells_rises_falls_and_no_data_apart(tmp_path):
    baseline = procedures(50, 0.05)
    streams = {
        "up": baseline + procedures(30, 0.12, seed=2),
        "dead": baseline + [Tally(10_000, 0)] * 30,
        "steady": baseline + baseline[:30],
        "silent, then not": [Tally(10_000, 0)] * 55 + baseline[:10],
        "new": baseline[:20],
    }
    rows = [f'"{name}",{t.frames},{t.flagged_frames}\n' for name, tallies in streams.items() for t in tallies]
    (tmp_path / "t.csv").write_text("group,frames,flagged_frames\n" + "".join(rows))
    found = json.loads(cadewatch("monitor", tmp_path / "t.csv", "--baseline", 50, "--json").stdout)["streams"]
    assert [(s["state"], s["first_rise"] is not None, s["first_fall"] is not None) for s in found] == [
        ("alarm", True, False),
        ("alarm", False, True),
        ("no_alarm", False, False),
        ("alarm", True, False),
        ("no_data", False, False),
    ]
    assert max(found[0]["first_rise"], found[1]["first_fall"]) <= 10
