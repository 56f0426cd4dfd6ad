"""The answers that stand, read from all that were ever given."""

import hashlib
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from surveillance.review.models import Answer, Assignment, Sample, Stage


@dataclass(frozen=True)
class Line:
    """One item, as a reviewer may know it."""

    token: UUID
    answer: str
    originals: list[str]
    """In consensus only, and sorted, so that they name nobody."""


def standing(answers: QuerySet[Answer]) -> dict[int, str]:
    """By item."""
    latest = dict(answers.order_by("id").values_list("item_id", "choice"))
    return {item: choice for item, choice in latest.items() if choice}


def consensus_answers(sample: Sample) -> QuerySet[Answer]:
    return Answer.objects.filter(assignment__sample=sample, consensus=True)


def originals(sample: Sample) -> dict[int, list[str]]:
    """By item, the own answers of those who handed theirs in."""
    sheets = [standing(one.answers.filter(consensus=False)) for one in sample.assignments.exclude(handed_in_at=None)]
    return {item: [sheet[item] for sheet in sheets] for item in sample.items().values_list("pk", flat=True)}


def disputed(sample: Sample) -> dict[int, list[str]]:
    return {item: given for item, given in originals(sample).items() if len(set(given)) > 1}


def sheet_of(assignment: Assignment) -> list[Line]:
    """Shuffled by the items' random tokens, which the seed does not give away: each reviewer's in their own way, so
    that tiredness does not fall on the same items, and in consensus alike, so that they can follow one another."""
    sample = assignment.sample
    tokens = dict(sample.items().values_list("pk", "token"))
    if sample.stage == Stage.CONSENSUS:
        agreed = standing(consensus_answers(sample))
        lines = [Line(tokens[item], agreed.get(item, ""), sorted(given)) for item, given in disputed(sample).items()]
        return sorted(lines, key=lambda line: line.token)
    own = standing(assignment.answers.filter(consensus=False))
    lines = [Line(token, own.get(item, ""), []) for item, token in tokens.items()]
    return sorted(lines, key=lambda line: hashlib.sha256(f"{line.token} {assignment.pk}".encode()).digest())
