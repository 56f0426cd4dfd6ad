"""Why a table was refused, and where."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """`cause` can quote a cell, which can identify a patient: show it to the user, and never log it."""

    row: int | None
    column: str | None
    cause: str

    def __str__(self) -> str:
        place = ", ".join(f"{word} {value}" for word, value in (("row", self.row), ("column", self.column)) if value)
        return f"{place}: {self.cause}" if place else self.cause


class TableError(Exception):
    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        more = len(self.problems) - 1
        return str(self.problems[0]) + (f" (and {more} more)" if more else "")


def refusal(cause: str) -> TableError:
    """An error about the file as a whole."""
    return TableError(Problem(None, None, cause))


class CellError(Exception):
    """Completes the sentence that begins with the cell's value."""
