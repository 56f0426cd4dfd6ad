"""A study's cases as numbers alone. They name no patient, so a sealed report can carry them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from surveillance.stats.validation.design import Design
from surveillance.stats.validation.estimates import Codes, Flags, Floats


@dataclass(frozen=True)
class Cases:
    design: Design
    columns: Mapping[str, Floats]
    """By role, with NaN where a cell is empty: `row` and `patient`, and those that the design names of `truth`, `gate`,
    `named patient`, `set`, `fold`, `grade`, `picture`, `score NAME`, `reader NAME` and `rater NAME`."""
    labels: Mapping[str, list[str]]
    """What the numbers of `set`, `fold` and `grade` stand for."""
    ordinal: bool
    """Whether the raters' answers have an order."""
    notes: tuple[str, ...]
    """What was noticed in reading the table."""

    def __len__(self) -> int:
        return len(self["row"])

    def __getitem__(self, role: str) -> Floats:
        return self.columns[role]

    @property
    def truth(self) -> Flags:
        return np.equal(self["truth"], 1)

    @property
    def patients(self) -> Codes:
        return self["patient"].astype(np.intp)

    def where(self, chosen: Flags) -> Self:
        return replace(self, columns={role: values[chosen] for role, values in self.columns.items()})

    def having(self, *roles: str) -> Self:
        """Those with a value in each of these columns."""
        return self.where(np.all([~np.isnan(self[role]) for role in roles], axis=0))

    def as_json(self) -> dict[str, Any]:
        columns = {role: [_plain(value) for value in values.tolist()] for role, values in self.columns.items()}
        return {**vars(self), "design": asdict(self.design), "columns": columns}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        columns = {role: np.array(values, dtype=float) for role, values in stored["columns"].items()}
        return cls(Design.of(stored["design"]), columns, stored["labels"], stored["ordinal"], tuple(stored["notes"]))


def _plain(value: float) -> float | None:
    return None if value != value else int(value) if value.is_integer() else value
