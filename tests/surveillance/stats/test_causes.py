import csv
from pathlib import Path

import numpy as np
import pytest

from surveillance.stats.causes import CAUSES, ReviewedProcedure, agreement_of, compare_causes, find_changes, tabulate

# Table 4 of the ARBS-YOLOv8 paper, in its order: events, per cent as printed, minutes and events a minute.
CAD_EYE = [121, 50, 21, 19, 17, 13, 13, 11, 7, 6, 6, 5, 5, 4, 4, 3, 2, 0]
ENDOBRAIN = [76, 34, 2, 10, 5, 6, 43, 5, 7, 17, 0, 1, 6, 4, 1, 2, 0, 5]
PUBLISHED = [
    (CAD_EYE, "39.4 16.3 6.8 6.2 5.5 4.2 4.2 3.6 2.3 2.0 2.0 1.6 1.6 1.3 1.3 1.0 0.7 0.0", 307, 36.0, "8.5"),
    (ENDOBRAIN, "33.9 15.2 0.9 4.5 2.2 2.7 19.2 2.2 3.1 7.6 0.0 0.4 2.7 1.8 0.4 0.9 0.0 2.2", 224, 61.6, "3.6"),
]
SHARED_TABLE = Path(__file__).parents[4] / "shared/data/stats/fpd_paper_table4.csv"


def table(procedures, name="A"):
    return tabulate(name, "whole examination", procedures, lesions=0, agreement=None)


def changes(first, second):
    return find_changes((table(first), table(second, "B")), first, second)


def side(*counts):
    return [ReviewedProcedure(8, 1, {"folds": 10, "bubbles": count}) for count in counts]


@pytest.mark.parametrize(("events", "percents", "total", "minutes", "rate"), PUBLISHED)
def test_the_papers_table_4(events, percents, total, minutes, rate):
    found = table([ReviewedProcedure(minutes, 1, dict(zip(CAUSES, events, strict=True)))])
    by_cause = {row.cause: row for row in found.rows}
    assert " ".join(f"{by_cause[cause].percent:.1f}" for cause in CAUSES) == percents
    assert (found.events, f"{found.events_per_minute:.1f}") == (total, rate)
    leading = "normal mucosa (16.3%) and blood vessel (6.8%)" if total == 307 else "suction (19.2%) and normal mucosa"
    assert leading in found.summary


@pytest.mark.skipif(not SHARED_TABLE.exists(), reason="../shared is absent")
def test_the_causes_are_those_of_the_shared_table():
    rows = [tuple(row.values()) for row in csv.DictReader(SHARED_TABLE.read_text().splitlines())]
    ours = zip(CAUSES.values(), CAD_EYE, ENDOBRAIN, strict=True)
    assert rows == [(cause.label, cause.family.removeprefix("bowel "), str(a), str(b)) for cause, a, b in ours]


def test_one_procedure_full_of_bubbles_is_no_change_but_as_many_spread_over_all_are():
    assert changes(side(*[0] * 6), side(60, *[0] * 5)).changed == ()
    (rose,) = changes(side(*[0] * 6), side(*[10] * 6)).changed
    assert (rose.cause, rose.change, rose.second_per_minute) == ("bubbles", "rose", 1.25)
    assert changes(side(*[10] * 6), side(*[0] * 6)).changed[0].change == "fell"


def test_too_few_procedures_are_not_tested():
    found = changes(side(0, 0, 0, 0), side(*[50] * 6))
    assert (found.changed, {row.p_value for row in found.rows}) == ((), {None})
    assert "under 5 procedures" in found.summary


def test_the_test_keeps_its_level_on_procedures_that_differ_widely():
    rng = np.random.default_rng(1)

    def drawn(n, chance):
        counts = rng.poisson(rng.gamma(1, 40, n) * chance)
        return [ReviewedProcedure(8, chance, {"folds": count}) for count in counts]

    assert np.mean([compare_causes(drawn(6, 0.5), drawn(20, 0.1))[0].p_value < 0.05 for _ in range(500)]) < 0.06


def test_kappa_is_cohens_for_two_and_undefined_when_all_answers_are_one():
    answers = [["a", "a"]] * 20 + [["a", "b"]] * 5 + [["b", "a"]] * 10 + [["b", "b"]] * 15
    found = agreement_of([*answers, ["a"]], range(51))
    assert (found.kappa, found.items, found.unanimous) == (pytest.approx(0.4), 50, 35)
    assert "not defined" in agreement_of([["a", "a", "a"]] * 4, range(4)).summary
    assert agreement_of([["a"]], [1]) is None
