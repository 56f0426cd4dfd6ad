import csv
import json
from pathlib import Path

import numpy as np
import pytest
import scipy
from scipy.sparse import csr_array

from surveillance.stats import negative_binomial, wording
from surveillance.stats.assessment import assess
from surveillance.stats.comparison import compare
from surveillance.stats.groups import Group, Tally
from surveillance.stats.paired import compare_pairs
from surveillance.stats.regression import adjust, allow_for_quality
from surveillance.stats.sample_size import more_needed
from surveillance.stats.secondary import holm
from tests.program import cadewatch

QUINE = Path(__file__).parents[4] / "shared/data/stats/quine.csv"


def group(name, fpds, seed, dispersion=0.1, **covariates):
    rng = np.random.default_rng(seed)
    frames = rng.integers(5000, 20_000, len(fpds))
    flagged = rng.negative_binomial(1 / dispersion, 1 / (1 + dispersion * np.array(fpds) * frames))
    rows = enumerate(zip(frames.tolist(), flagged.tolist(), strict=True))
    return Group(name, tuple(Tally(*row, **{k: values[i] for k, values in covariates.items()}) for i, row in rows))


def counted(name, flagged):
    return Group(name, tuple(Tally(10_000, count) for count in flagged))


@pytest.mark.skipif(not QUINE.exists(), reason="../shared/data is absent")
def test_the_regression_gives_the_answer_of_mass():
    import patsy

    with QUINE.open() as file:
        rows = list(csv.DictReader(file))
    design = patsy.dmatrix("Sex/(Age + Eth*Lrn)", {name: [row[name] for row in rows] for name in rows[0]})
    days = np.array([row["Days"] for row in rows], float)
    fit = negative_binomial.fit(days, csr_array(np.asarray(design)), np.zeros(len(days)))
    assert 1 / fit.dispersion == pytest.approx(1.597991, abs=1e-4)
    assert 2 * fit.log_likelihood == pytest.approx(-1063.025, abs=1e-3)


def test_the_adjusted_ratio_agrees_with_statsmodels():
    import statsmodels.api as sm

    sites, preps = ["a", "b"] * 15, list(range(10)) * 3
    first, second = (group("", [fpd] * 30, seed, site=sites, bowel_prep=preps) for seed, fpd in ((1, 0.03), (2, 0.04)))
    ours, tallies = adjust(first, second), first.tallies + second.tallies
    design = [[i >= 30, 1, t.site == "b", t.bowel_prep] for i, t in enumerate(tallies)]
    theirs = sm.GLM(
        [t.flagged_frames for t in tallies],
        np.array(design, float),
        sm.families.NegativeBinomial(alpha=ours.dispersion),
        exposure=[t.frames for t in tallies],
    ).fit(scale="X2", use_t=True)
    assert (ours.ratio, *ours.ratio_ci) == pytest.approx(np.exp([theirs.params[0], *theirs.conf_int()[0]]), rel=1e-4)
    assert ours.p_value == pytest.approx(theirs.pvalues[0], rel=1e-2)


def test_a_difference_that_is_only_the_mix_of_sites_goes_away():
    def at(sites, seed):
        return group("", [0.08 if site == "busy" else 0.02 for site in sites], seed, site=sites)

    result = assess(at(["busy"] * 10 + ["calm"] * 40, 1), at(["busy"] * 40 + ["calm"] * 10, 2))
    assert result.comparison.verdict == "worse"
    assert result.adjusted.adjusted_for == ("site",)
    assert result.adjusted.ratio_ci[0] < 1 < result.adjusted.ratio_ci[1] < result.comparison.ratio_ci[0]


def test_a_factor_that_is_the_group_itself_is_named_and_left_out():
    people = ["x", "y"] * 10
    first, second = (group(site, [0.03] * 20, ord(site), site=[site] * 20, endoscopist=people) for site in "ab")
    adjusted = adjust(first, second)
    assert (adjusted.adjusted_for, adjusted.not_adjusted_for) == (("endoscopist",), ("site",))
    assert "cannot tell the effect of site" in wording.adjusted_sentence(adjusted)


@pytest.mark.parametrize(("device", "cleansing", "remains"), [(2, 4, 100), (1, 3, 0)], ids=["worse", "dirtier"])
def test_quality_tells_a_worse_device_from_dirtier_images(device, cleansing, remains):
    def recorded(factor, mean, seed):
        scores = np.random.default_rng(seed + 10).normal(mean, 0.6, 80)
        return group("", factor * 0.02 * 2 ** (4 - scores), seed, quality=[(score,) for score in scores])

    allowance = allow_for_quality(recorded(1, 4, 1), recorded(device, cleansing, 2))
    assert allowance.remaining_percent == pytest.approx(remains, abs=20)
    assert ("image quality alone could explain it" in wording.quality_sentence(allowance)) == (device == 1)


@pytest.mark.parametrize(
    "flagged",
    [([0] * 6, [0] * 6), ([0] * 6, [5] * 6), ([7] * 6, [7] * 6), ([1], [2]), ([], []), ([0, 1], [10_000] * 2)],
)
def test_degenerate_counts_give_json_and_no_error(flagged):
    first, second = counted("a", flagged[0]), counted("b", flagged[1])
    assert json.loads(json.dumps(wording.assessment_json(assess(first, second)), allow_nan=False))["summary"]
    assert json.loads(json.dumps(wording.as_json(compare_pairs(first, second)), allow_nan=False))["summary"]


def test_holm_agrees_with_statsmodels():
    from statsmodels.stats.multitest import multipletests

    p_values = [0.04, 0.001, 0.6, 0.03, 0.03, 0.9]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("pairs", [10, 24])
def test_the_paired_test_agrees_with_scipy(pairs):
    rng = np.random.default_rng(pairs)
    before = rng.integers(100, 900, pairs)
    after = before + rng.integers(-30, 50, pairs)
    ours = compare_pairs(counted("a", before.tolist()), counted("b", after.tolist()))
    theirs = scipy.stats.permutation_test([after - before], np.mean, permutation_type="samples", rng=1)
    assert ours.exact == (pairs == 10)
    assert ours.p_value == pytest.approx(theirs.pvalue, abs=1e-9 if ours.exact else 0.015)
    assert ours == compare_pairs(counted("a", before.tolist()[::-1]), counted("b", after.tolist()[::-1]))


def test_an_inconclusive_comparison_says_how_many_more_would_settle_it():
    before = [200, 350, 500, 650, 800, 500]
    after = [round(1.3 * count) for count in before]
    result = compare(counted("a", before), counted("b", after))
    more, _ = more_needed(result)
    assert result.verdict == "inconclusive"
    assert f"about {more} more procedures a side" in wording.sentence(result)
    settled = compare(counted("a", before * (1 + more // 6)), counted("b", after * (1 + more // 6)))
    assert 0.0005 < settled.p_value < 0.02
    assert more_needed(settled) is None
    assert more_needed(compare(counted("a", before * 50), counted("b", after)))[0] == 0


def test_the_command_pairs_rows_by_name_and_reads_covariates(tmp_path):
    rows = [f"old,v{i},10000,{100 * i},{'NS'[i % 2]},{('good', 'poor')[i > 4]}" for i in range(1, 9)]
    rows += [f"new,V{i},10000,{112 * i},{'NS'[i % 2]},{('Good', 'poor')[i > 4]}" for i in range(8, 0, -1)]
    table = tmp_path / "t.csv"
    table.write_text("\n".join(["group,procedure,frames,flagged_frames,Site,Bowel preparation", *rows]))
    plain, paired = (json.loads(cadewatch("compare", table, "--json", *more).stdout) for more in ([], ["--paired"]))
    assert (plain["verdict"], plain["adjusted"]["adjusted_for"]) == ("inconclusive", ["site", "bowel preparation"])
    assert (paired["verdict"], paired["p_value"]) == ("worse", 2 / 256)
    table.write_text(table.read_text().replace("V3", "V30"))
    refused = cadewatch("compare", table, "--paired")
    assert refused.returncode == 2
    assert "no measured pair" in refused.stderr
