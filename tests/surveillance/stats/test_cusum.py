import json

import numpy as np
import pytest
from scipy.stats import nbinom

from surveillance.stats import cusum
from surveillance.stats.cusum import Budget, cumulate, monitor
from surveillance.stats.groups import Tally
from tests.inference.clips import cadewatch

# NIST/SEMATECH e-Handbook of Statistical Methods, 6.3.2.3.
NIST = [324.925, 324.675, 324.725, 324.35, 325.35, 325.225, 324.125, 324.525, 325.225, 324.6, 324.625, 325.15]
NIST += [328.325, 327.25, 327.825]


def procedures(count, fpd, seed=1):
    counts = np.random.default_rng(seed).negative_binomial(4, 4 / (4 + fpd * 10_000), count)
    return [Tally(10_000, flagged) for flagged in counts.tolist()]


def test_the_sum_gives_the_handbooks_answer():
    side = cusum.Side(cumulate(np.array(NIST) - 325 - 0.3175), 4.1959)
    assert side.first_alarm == 14
    assert side.sums[-3:] == pytest.approx([3.01, 4.94, 7.45], abs=0.005)


def test_evidence_is_the_negative_binomial_likelihood_ratio():
    counts = np.array([200.0, 500, 900])
    doubled, same = (nbinom.logpmf(counts, 4, 4 / (4 + mean)) for mean in (1000, 500))
    assert cusum._evidence(counts, np.full(3, 500.0), np.array([0.25]), 2) == pytest.approx(doubled - same)


def test_later_procedures_move_neither_limits_nor_earlier_sums():
    baseline, later = procedures(50, 0.05), procedures(40, 0.1, seed=2)
    early, late = monitor(baseline, later[:10], Budget()), monitor(baseline, later, Budget())
    assert (early.rise.limit, early.fall.limit) == (late.rise.limit, late.fall.limit)
    assert early.rise.sums == pytest.approx(late.rise.sums[:10])


def test_a_smaller_budget_or_baseline_raises_the_limit():
    baseline = procedures(50, 0.05)
    usual = monitor(baseline, [], Budget()).rise.limit
    assert monitor(baseline, [], Budget(chance=0.01)).rise.limit > usual
    assert monitor(baseline[:10], [], Budget()).rise.limit > usual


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
