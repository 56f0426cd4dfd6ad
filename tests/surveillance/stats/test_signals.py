import csv
from pathlib import Path

import numpy as np
import pytest

from surveillance.stats.cusum import Reference
from surveillance.stats.declared import running_interval
from surveillance.stats.groups import Tally
from surveillance.stats.laney import fit_laney
from surveillance.stats.limits import Allowance
from surveillance.stats.zeros import improbable_run

ACCIDENTS = Path(__file__).parents[4] / "shared/data/stats/nhs_accidents.csv"


@pytest.mark.skipif(not ACCIDENTS.exists(), reason="../shared/data is absent")
def test_the_laney_chart_gives_the_published_answer():
    with ACCIDENTS.open() as file:
        weeks = [Tally(int(row["n"]), int(row["r"])) for row in csv.DictReader(file)]
    laney = fit_laney(weeks)
    low, high = laney.bounds([week.frames for week in weeks])
    shares = np.array([week.fpd_percent / 100 for week in weeks])
    assert (laney.centre, laney.sigma_z) == pytest.approx((0.9528997, 10.64042), rel=1e-6)
    assert ((low < shares) & (shares < high)).all()


def test_a_run_of_zeros_must_be_longer_where_zeros_are_usual():
    runs = [improbable_run(Reference(50, 0.01, 1, 10_000, zeros), Allowance(0.1, 500)) for zeros in (0, 20, 50)]
    assert runs[0] == 3
    assert 0.6 * 0.4 ** (runs[1] - 3) * 500 > 0.1 > 0.6 * 0.4 ** runs[1] * 500
    assert runs[2] is None


def test_the_running_interval_holds_however_often_it_is_looked_at():
    rates, counts = np.random.default_rng(1).gamma(4, 1 / 4, (300, 500)), np.arange(1, 501)
    means = rates.cumsum(1) / counts
    sds = np.sqrt(((rates**2).cumsum(1) / counts - means**2).clip(0) * counts / np.maximum(counts - 1, 1))

    def ever_over(declared):
        streams = zip(means.tolist(), sds.tolist(), strict=True)
        return np.mean(
            [any(running_interval(n + 1, m[n], s[n])[0] > declared for n in range(9, 500)) for m, s in streams]
        )

    assert ever_over(1) <= 0.025
    assert ever_over(1 / 1.25) == 1
    assert running_interval(9, 5, 0.1) is None
