import io

import openpyxl
import pytest

from surveillance.stats.validation.design import DesignError
from surveillance.stats.validation.sheet import headings_of
from surveillance.tables.errors import TableError
from tests.surveillance.stats.validation.tables import as_csv, invented, study

TRUTH = ["ill"] * 4 + ["well"] * 4
SCORE = [3, 3, 2, 1, 2, 1, 1, 1]
AUC = 13 / 16


def judged(truth=TRUTH, score=SCORE, more=None, **choices):
    table = {"truth": truth, "score": score, **(more or {})}
    return study(table, **{"truth": "truth", "positive": ["ill"], "scores": ["score"], **choices})


@pytest.mark.parametrize(
    ("truth", "positive"),
    [
        (["Ill", "ILL ", "ill", "ill", "well", "Well", "well", "well"], "iLL"),
        (["1.0", "1", "1", "1", "0.0", "0", "0", "0"], "1"),
        (["TRUE", "yes", "Y", "1", "FALSE", "no", "N", "0"], "yes"),
        (list("++++----"), "+"),
        (list("00001111"), "0"),
    ],
)
def test_spellings_of_the_truth(truth, positive):
    found = judged(truth, positive=[positive])
    assert (found["scores"][0]["auc"], found["warnings"]) == (AUC, [])


def test_a_third_value_of_the_truth_is_pointed_out():
    assert "'well' (3), 'unsure' (1)" in judged([*TRUTH[:7], "unsure"])["warnings"][0]


def test_scores_in_words():
    words = [["low", "medium", "high"][step - 1] for step in SCORE]
    assert judged(score=words, scale="low,medium,high")["scores"][0]["auc"] == AUC
    assert judged(score=[f"T{step}" for step in SCORE], scale="T1,T2,T3")["scores"][0]["auc"] == AUC
    assert judged(score=list("yyynynnn"))["scores"][0]["auc"] == 0.75
    assert judged(score=["ill"] * 3 + ["well"] * 5)["scores"][0]["auc"] == 0.875


def test_a_score_that_runs_the_other_way_is_never_turned_unasked():
    falling = [10 - step for step in SCORE]
    unasked = judged(score=falling)
    assert unasked["scores"][0]["auc"] == 1 - AUC
    assert "its AUC is then 0.812" in unasked["warnings"][0]
    (turned,) = judged(score=falling, lower_is_positive=["score"], cutoffs=[7])["scores"]
    assert (turned["auc"], turned["best_cutoff"]) == (AUC, 8)
    assert (turned["at_cutoff"]["true_positives"], turned["at_cutoff"]["false_positives"]) == (2, 0)


def test_a_score_that_never_varies():
    found = judged(score=[1] * 8)
    assert found["scores"][0]["auc"] == 0.5
    assert "no spread" in found["warnings"][0]


def test_missing_cells_leave_out_only_what_needs_them():
    other = ["", *SCORE[1:], 5, 5]
    found = judged([*TRUTH, "NA", "ill"], [*SCORE, 9, "n/a"], {"other": other}, scores=["score", "other"])
    assert [(score["cases"], score["auc"]) for score in found["scores"]] == [(8, AUC), (8, AUC)]
    assert (found["score_pairs"][0]["cases"], found["delong_p"]) == (7, 1)
    assert "score has no value for 1 of 10 cases, first in row 11" in found["warnings"][1]


def test_patients_are_found_unasked_and_those_unnamed_count_as_one():
    assert judged(more={"Subject ID": list("aabbccdd")})["patients"] == 4
    assert judged(more={"patient": ["1.1", "1.10", "", "", "", "c", "d", "e"]})["patients"] == 6


def test_a_gate_that_leaves_one_class():
    passed = judged(more={"ok": list("yyynnnnn")}, gate="ok")["gate"]["passed"]["scores"][0]
    assert (passed["auc"], passed["at_cutoff"]["specificity"], passed["at_cutoff"]["true_positives"]) == (None, None, 3)


def test_a_table_as_people_save_it():
    table = {name: list(map(str, invented(40)[name])) for name in ("Patient ID", "histology", "new")}
    choices = {"truth": "Histology", "positive": ["neoplasm"], "scores": ["new"]}
    german = as_csv(table | {"new": [cell.replace(".", ",") for cell in table["new"]]}, ";")
    german = b"\xef\xbb\xbfStudie 2026;;\r\n\r\n" + german + b"Total;;20,5\r\n"
    book, workbook = openpyxl.Workbook(), io.BytesIO()
    for row in [["Cases"], list(table), *zip(*list(table.values())[:2], map(float, table["new"]), strict=True)]:
        book.active.append(row)
    book.save(workbook)
    for saved in (german, workbook.getvalue()):
        assert headings_of(io.BytesIO(saved)) == list(table)
        assert study(saved, **choices)["scores"] == study(table, **choices)["scores"]


def test_a_column_of_row_numbers_with_no_heading_does_not_hide_the_header():
    assert headings_of(io.BytesIO(b'"","truth","score"\n"1","ill",0.5\n')) == ["truth", "score"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"truth": ["ill"] * 8}, "8 positive and 0 negative cases"),
        ({"truth": ["ill"] + ["well"] * 7}, "at least 2 of each class"),
        ({"truth": ["well"] * 8}, "has no 'ill', only 'well'"),
        ({"truth": [], "score": []}, "has no cases"),
        ({"score": [""] * 8}, "0 positive and 0 negative"),
        ({"score": [*SCORE[:7], "1.o"]}, "row 9, column score: '1.o' is not a number$"),
        ({"score": [*SCORE[:7], "1e300"]}, "row 9, column score: is larger than the limit"),
        ({"score": [*SCORE[:7], "inf"]}, "is not a number"),
        ({"score": list("abcdabcd")}, "give words their order with a scale"),
        ({"score": list("abcdabcd"), "scale": "a,b,c"}, "row 5, column score: 'd' is not on the scale"),
        ({"scores": ["scor"]}, r"no column named scor \(it has 'truth', 'score'\)"),
        ({"more": {"q": SCORE}, "gate": "q"}, "give the level to pass"),
        ({"more": {"set": ["train"] * 8}, "test_set": "test"}, "has no 'test', only 'train'"),
    ],
)
def test_a_table_that_cannot_answer_is_refused(changes, cause):
    with pytest.raises(TableError, match=cause):
        judged(**changes)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"scores": []}, "nothing to study"),
        ({"scores": ["score", "score"]}, "named twice"),
        ({"scores": ["truth"]}, "is the truth"),
        ({"positive": []}, "give both"),
        ({"prevalence": 5}, "write 5% as 0.05"),
        ({"cutoffs": [1, 2]}, "one for each"),
        ({"cutoffs": [float("nan")]}, "finite"),
        ({"lower_is_positive": ["other"]}, "not one of the scores"),
    ],
)
def test_choices_that_make_no_study_are_refused(choices, cause):
    with pytest.raises(DesignError, match=cause):
        judged(**choices)
