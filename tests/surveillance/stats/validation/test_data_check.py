import numpy as np
import pytest

from surveillance.stats.validation.folds import deal
from tests.surveillance.stats.validation.tables import invented, read, study

SCORED = {"truth": "histology", "positive": ["neoplasm"], "scores": ["new"]}


def split(table, names):
    """By patient."""
    return [names[int(patient[4:]) % len(names)] for patient in table["Patient ID"]]


def test_sets_are_found_unasked_and_only_the_test_set_is_judged():
    table = invented()
    table["Split"] = sets = split(table, ["Training", "Validation", "Test"])
    found = study(table, **SCORED)

    def alone(name):
        part = {key: np.array(cells)[np.array(sets) == name] for key, cells in table.items()}
        return study(part, **SCORED)["scores"][0]

    assert found["scores"][0]["auc"] == alone("Test")["auc"]
    assert found["scores"][0]["cutoff"] == {"value": alone("Validation")["best_cutoff"], "source": "validation"}
    assert found["data_check"]["patients_across_sets"]["count"] == 0
    assert [part["cases"] for part in found["data_check"]["balance"]] == [160, *map(sets.count, sorted(set(sets)))]


def test_a_patient_in_two_sets_is_named_by_rows_alone():
    table = {
        "patient": ["Ann", "Bo", " ann", "", "", "Bo"],
        "set": ["train", "train", "test", "train", "test", "train"],
    }
    found = study(table, split="set")
    assert found["data_check"]["patients_across_sets"] == {"count": 1, "cases": 2, "examples": [[2, 4]]}
    assert "The data check fails" in found["summary"]
    assert "Ann" not in str(found)


def test_near_duplicates_lie_within_the_hamming_distance():
    picture = 0x0F0F_3C3C_5A5A_9696
    hashes = [picture, picture ^ 0b111111, picture ^ (0b1111111 << 40), ~picture % 2**64, ~picture % 2**64]
    table = {"hash": [f"{each:016x}" for each in hashes], "set": ["train", "test", "test", "test", "test"]}
    check = study(table, picture="hash")["data_check"]
    assert check["near_duplicates"]["examples"] == [[2, 3], [5, 6]]
    assert check["near_duplicates_across_sets"]["examples"] == [[2, 3]]


def test_the_tables_folds_are_pooled():
    table = invented()
    whole = study(table, **SCORED)["scores"][0]
    found = study(table | {"fold": split(table, [1, 2, 3])}, **SCORED)
    (validation,) = found["cross_validation"]
    assert validation["auc"]["value"] == whole["auc"]
    assert sum(fold["cases"] for fold in validation["folds"]) == validation["pooled"]["accuracy"]["total"] == 160
    assert found["data_check"]["patients_across_folds"]["count"] == 0
    assert study(table | {"fold": np.arange(160) % 4}, **SCORED)["data_check"]["patients_across_folds"]["count"] > 20


def test_dealing_keeps_patients_whole_and_ignores_the_order_of_rows():
    cases, _ = read(invented(), **SCORED)
    truth, score, patients = cases.truth, cases["score new"], cases.patients
    folds = deal(truth, score, patients)
    assert len(set(zip(patients, folds, strict=True))) == len(set(patients))
    assert np.ptp([len(set(patients[truth & (folds == fold)])) for fold in range(4)]) <= 1
    assert (deal(truth[::-1], score[::-1], 999 - patients[::-1])[::-1] == folds).all()


def test_cross_validation_takes_the_flattery_out_of_a_cutoff_on_noise():
    gains = []
    for seed in range(25):
        table = {"truth": [1, 0] * 30, "noise": np.random.default_rng(seed).normal(size=60)}
        found = study(table, truth="truth", positive=["1"], scores=["noise"])
        calls = found["scores"][0]["at_cutoff"], found["cross_validation"][0]["pooled"]
        gains.append([each["accuracy"]["value"] - 0.5 for each in calls])
    apparent, validated = np.mean(gains, axis=0)
    assert apparent > 0.05
    assert validated == pytest.approx(0, abs=0.03)


def test_a_test_set_is_known_again_under_other_scores_and_in_another_order():
    table = invented()
    _, first = read(table, **SCORED)
    reordered = {name: list(cells)[::-1] for name, cells in table.items()}
    assert read(reordered, **SCORED | {"scores": ["old"]})[1] == first
    assert read(invented(seed=1), **SCORED)[1] != first


@pytest.mark.parametrize("joint", [" ", "_", "-"])
def test_sets_are_known_however_their_words_are_joined(joint):
    names = [f"site{joint}{name}" for name in ("train", "val", "test")]
    table = {"set": np.repeat(names, 6), "truth": list("yn") * 9, "score": range(18)}
    found = study(table, truth="truth", positive=["y"], scores=["score"])
    assert (found["tested_sets"], found["cases"]) == (names[2:], 6)
    assert found["scores"][0]["cutoff"]["source"] == "validation"
