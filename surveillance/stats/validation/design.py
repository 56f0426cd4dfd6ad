"""What a study is asked to do, and which column of its table holds what."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any, Self

MOST_SCORES = 6
MOST_READERS = 30
MOST_RATERS = 8


class DesignError(Exception):
    """The choices do not make a study, whatever the table holds."""

    @property
    def sentence(self) -> str:
        return f"{str(self)[0].upper()}{str(self)[1:]}."


@dataclass(frozen=True)
class Design:
    truth: str = ""
    positive: tuple[str, ...] = ()
    scores: tuple[str, ...] = ()
    lower_is_positive: tuple[str, ...] = ()
    cutoffs: tuple[float, ...] = ()
    """One for all scores, or one each."""
    prevalence: float | None = None
    patient: str = ""
    gate: str = ""
    gate_above: float | None = None
    device: str = ""
    experts: tuple[str, ...] = ()
    non_experts: tuple[str, ...] = ()
    assisted: tuple[str, ...] = ()
    raters: tuple[str, ...] = ()
    scale: tuple[str, ...] = ()
    """Words in their order, lowest first, for scores, ratings and grades that are no numbers."""
    grade: str = ""
    reference_grade: str = ""
    split: str = ""
    test_set: str = ""
    fold: str = ""
    picture: str = ""

    def __post_init__(self) -> None:
        if fault := next(self._faults(), None):
            raise DesignError(fault)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """From JSON, a form or a command, where lists stand for tuples and None for what was not chosen.

        A scale may be one text, with commas between its words.
        """
        if isinstance(scale := values.get("scale"), str):
            values = {**values, "scale": [word.strip() for word in scale.split(",") if word.strip()]}
        chosen: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
        return cls(**{name: value for name, value in chosen.items() if value is not None})

    @property
    def groups(self) -> dict[str, tuple[str, ...]]:
        """The readers' columns, under the names that a report gives them."""
        groups = {
            "Device": (self.device,) if self.device else (),
            "Experts": self.experts,
            "Non-experts": self.non_experts,
            "Non-experts with the device": self.assisted,
        }
        return {name: columns for name, columns in groups.items() if columns}

    @property
    def readers(self) -> tuple[str, ...]:
        return tuple(column for columns in self.groups.values() for column in columns)

    def cutoff_of(self, score: str) -> float | None:
        return self.cutoffs[self.scores.index(score) % len(self.cutoffs)] if self.cutoffs else None

    def _faults(self) -> Iterator[str]:
        if not (self.scores or self.readers or self.raters or self.split or self.fold or self.picture):
            yield "there is nothing to study: name a score, readers, raters, or sets to check"
        if bool(self.truth) != bool(self.positive):
            yield "the column of the truth and the value that is positive in it go together: give both"
        if not self.truth and (self.readers or (self.scores and not self.grade)):
            yield "scores and readers need the column of the truth, and the value that is positive in it"
        for kind, names, most in (
            ("score", self.scores, MOST_SCORES),
            ("reader", self.readers, MOST_READERS),
            ("rater", self.raters, MOST_RATERS),
        ):
            if len(names) > most:
                yield f"{len(names)} {kind}s are more than the limit of {most}"
            yield from (f"the {kind} {name!r} is named twice" for name, times in Counter(names).items() if times > 1)
        if self.truth in (*self.scores, *self.readers):
            yield f"{self.truth!r} is the truth, so it cannot be judged against it"
        if len(self.raters) == 1:
            yield "agreement needs two raters or more"
        if self.assisted and not self.non_experts:
            yield "reads with the device need the non-experts' reads without it"
        yield from (f"{name!r} is not one of the scores" for name in self.lower_is_positive if name not in self.scores)
        if self.cutoffs and not (self.scores and len(self.cutoffs) in (1, len(self.scores))):
            yield "give one cut-off for all scores, or one for each"
        if not all(map(isfinite, (*self.cutoffs, self.gate_above or 0))):
            yield "a cut-off must be a finite number"
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            yield "the prevalence must lie between 0 and 1: write 5% as 0.05"
        if self.gate_above is not None and not self.gate:
            yield "a level for the quality gate needs the gate's column"
        if self.grade and not self.scores:
            yield "a clinical grade needs a score to compare with it"
        if self.reference_grade and not self.grade:
            yield "a reference grade needs the column of the grade"
