"""A question's answer, ready to show. One over many procedures takes seconds, so it is kept until a record changes."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from audit.models import Entry
from surveillance.drift import presenting, tasks
from surveillance.drift.comparing import answer
from surveillance.drift.questions import Question
from surveillance.drift.remembering import KEPT_S, key_of
from surveillance.drift.replays import runs_of

MOST_WHILE_WAITING = 200
# A worker is asked at most this often for one question, which is also how soon a lost task is asked for again.
ASKED_S = 30


@dataclass(frozen=True)
class Kept:
    head: str | None
    """The trail's latest change when it was worked out."""
    as_of: datetime
    page: dict[str, Any]
    json: dict[str, Any]
    refusal: dict[str, list[str]]


def for_api(question: Question) -> dict[str, Any]:
    """Always of the records as they stand."""
    if not _is_large(question):
        return presenting.as_json(answer(question))
    kept: Kept | None = cache.get(_key(question))
    return _unless_refused(kept if kept and kept.head == _head() else _keep(question)).json


def for_page(question: Question) -> dict[str, Any]:
    """Never waits for a large one: it gives `working`, or the last answer with the time `as_of` which it held."""
    if not _is_large(question):
        return presenting.for_page(answer(question), question)
    key = _key(question)
    kept: Kept | None = cache.get(key)
    if kept and kept.head == _head():
        return _unless_refused(kept).page
    if cache.add(f"{key}:asked", True, ASKED_S):
        cache.set(f"{key}:question", question, KEPT_S)
        transaction.on_commit(lambda: tasks.work_out.delay(key), robust=True)
    return _unless_refused(kept).page | {"as_of": kept.as_of} if kept else {"working": True}


def work_out(key: str) -> None:
    if question := cache.get(f"{key}:question"):
        _keep(question)


def _keep(question: Question) -> Kept:
    head, now = _head(), timezone.now()
    try:
        finding = answer(question)
        kept = Kept(head, now, presenting.for_page(finding, question), presenting.as_json(finding), {})
    except ValidationError as error:
        kept = Kept(head, now, {}, {}, error.message_dict)
    cache.set(_key(question), kept, KEPT_S)
    return kept


def _unless_refused(kept: Kept) -> Kept:
    if kept.refusal:
        raise ValidationError(kept.refusal)
    return kept


def _is_large(question: Question) -> bool:
    first, second = question.sides
    sides = [runs_of(first, second)] if question.paired else [first.procedures(), second.procedures()]
    return any(side.order_by()[MOST_WHILE_WAITING:].exists() for side in sides)


def _head() -> str | None:
    return Entry.objects.filter(is_change=True).values_list("hash", flat=True).first()


def _key(question: Question) -> str:
    sides = [(type(s.device), s.device.pk, s.site and s.site.pk, s.since, s.until) for s in question.sides]
    return key_of(sides, question.span, question.instrument and question.instrument.pk, question.paired)
