"""One sample's progress, results and answers, for those who oversee it."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

from django.core.exceptions import ValidationError
from django.http import FileResponse

from surveillance.pages.exports import export_table
from surveillance.review import causes, checks, evidence, sheets
from surveillance.review.choices import LABELS, Kind
from surveillance.review.models import Answer, Assignment, Sample
from surveillance.stats.causes import CauseChanges, CauseTable
from surveillance.stats.detector_error import DetectorCheck

ANSWER_COLUMNS = {
    "item": "item__token",
    "procedure": "item__drawn__procedure_id",
    "product": "item__drawn__version__product__name",
    "version": "item__drawn__version__name",
    "frame": "item__frame",
    "flagged": "item__flagged",
    "reviewer": "assignment__reviewer__name",
    "consensus": "consensus",
    "given_at": "given_at",
    "answer": "choice",
    "result": "item__result",
}


@dataclass(frozen=True)
class Progress:
    assignment: Assignment
    answered: int


@dataclass(frozen=True)
class Results:
    tables: list[CauseTable]
    changes: list[CauseChanges]
    """For each pair of the sample's versions."""
    checks: list[DetectorCheck]


def progress_of(sample: Sample) -> list[Progress]:
    """How many, and never what: an officer's remark could sway a reviewer."""
    own = Answer.objects.filter(consensus=False, item__in=sample.items())
    assignments = sample.assignments.select_related("reviewer")
    return [Progress(one, len(sheets.standing(own.filter(assignment=one)))) for one in assignments]


def results_of(sample: Sample) -> Results:
    """Empty until it is finished."""
    drawn = evidence.finished(Kind(sample.kind)).filter(sample=sample)
    sides = [(str(one), drawn.filter(version=one)) for one in sample.versions.select_related("product")]
    if sample.kind == Kind.FRAMES:
        return Results([], [], list(filter(None, (checks.check_in(*side) for side in sides))))
    tables = causes.tabulated(*(side for side in sides if side[1].exists()))
    return Results([table for table, _ in tables], [causes.compare(*pair) for pair in combinations(tables, 2)], [])


def export_answers(sample: Sample, suffix: str) -> FileResponse:
    """Every answer in the order given, those that were taken back or overruled too."""
    if sample.is_open:
        raise ValidationError("Nobody sees the answers until the sample is finished or cancelled.")
    given: Any = Answer.objects.filter(assignment__sample=sample).values_list(*ANSWER_COLUMNS.values())
    rows = (
        [
            str(token),
            *rest,
            at.isoformat(timespec="seconds"),
            LABELS.get(choice, "(taken back)"),
            LABELS.get(result, ""),
        ]
        for token, *rest, at, choice, result in given
    )
    return export_table(f"review-{sample.pk}-answers", suffix, list(ANSWER_COLUMNS), rows)
