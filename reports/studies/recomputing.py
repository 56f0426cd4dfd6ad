"""Runs a sealed study again from the cases that it carries. Needs no Django."""

from typing import Any

from reports.recomputing import Recomputed, SnapshotError, differences
from surveillance.stats.validation import wording
from surveillance.stats.validation.cases import Cases
from surveillance.stats.validation.design import DesignError
from surveillance.stats.validation.study import Results, run_study
from surveillance.tables.errors import TableError

DUNNETT_TOLERANCE = 0.005
_NOT_RECOMPUTED = {"use": "how often the test set has been used", "picture": "which pictures are near-duplicates"}


def recompute(document: dict[str, Any]) -> Recomputed:
    try:
        cases = Cases.from_json(document["cases"])
        found = run_study(cases)
    except (DesignError, TableError) as error:
        raise SnapshotError(f"its cases make no study: {error}") from error
    stated = {key: document["results"][key] for key in (*found, *document["results"])}
    summary = wording.summary(cases.design, found)
    _allow_for_sampling(stated, found)
    taken = {"use": document["use"], "picture": cases.design.picture}
    return Recomputed(summary, list(differences(stated, found)), [_NOT_RECOMPUTED[key] for key in taken if taken[key]])


def _allow_for_sampling(stated: Results, found: Results) -> None:
    """SciPy finds Dunnett's figures by sampling, so another release of it may differ in their third digit."""
    for old, new in zip(stated["grades"], found["grades"], strict=False):
        for before, now in zip(old["dunnett"], new["dunnett"], strict=False):
            for key, scale in (("p_value", 1), ("low", now["high"] - now["low"]), ("high", now["high"] - now["low"])):
                if abs(before[key] - now[key]) <= DUNNETT_TOLERANCE * scale:
                    now[key] = before[key]
