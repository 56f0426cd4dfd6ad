"""Invented tables of cases."""

import csv
import io

import numpy as np

from surveillance.stats.validation import wording
from surveillance.stats.validation.design import Design
from surveillance.stats.validation.study import run_study
from surveillance.stats.validation.table import read_cases

EVERYTHING = {
    "truth": "histology",
    "positive": ["neoplasm"],
    "scores": ["old", "new"],
    "prevalence": 0.05,
    "gate": "quality",
    "gate_above": 2,
    "device": "device",
    "experts": ["E1", "E2", "E3"],
    "non_experts": ["N1", "N2"],
    "assisted": ["A1", "A2"],
    "raters": ["quality", "rater 1", "rater 2"],
    "grade": "grade",
}


def as_csv(columns, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return text.getvalue().encode()


def invented(cases=160, seed=0):
    """A few cases a patient, with a column for everything that a study can do."""
    random = np.random.default_rng(seed)
    patients = random.integers(cases // 3, size=cases)
    truth, looks = (random.random(cases) < 0.4)[patients], random.normal(0, 0.6, cases)[patients]
    quality = random.integers(1, 6, cases)

    def evidence(skill):
        return (truth - 0.5) * skill * (0.5 + quality / 6) + looks + random.normal(size=cases)

    skills = {"device": 3, "E1": 2.6, "E2": 2.6, "E3": 2.6, "N1": 1.2, "N2": 1.2, "A1": 2.4, "A2": 2.4}
    return {
        "Patient ID": [f"MRN-{patient}" for patient in patients],
        "histology": np.where(truth, "neoplasm", "benign"),
        **{name: (1 / (1 + np.exp(-evidence(skill)))).round(4) for name, skill in (("old", 1.5), ("new", 2.5))},
        "quality": quality,
        **{name: np.where(evidence(skill) > 0, "neoplasm", "benign") for name, skill in skills.items()},
        **{name: np.clip(quality + random.integers(-1, 2, cases), 1, 5) for name in ("rater 1", "rater 2")},
        "grade": np.array(list("ABC"))[np.digitize(evidence(2), [0, 1])],
    }


def read(table, hash_of=None, **choices):
    return read_cases(io.BytesIO(table if isinstance(table, bytes) else as_csv(table)), Design.of(choices), hash_of)


def study(table, hash_of=None, **choices):
    """What `cadewatch study --json` prints."""
    cases, _ = read(table, hash_of, **choices)
    return wording.as_json(cases.design, run_study(cases), cases.notes, None)
