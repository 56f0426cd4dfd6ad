"""Writing the trail. An entry commits with the change that it describes, or not at all."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from operator import or_
from typing import Any

from django.db import connection
from django.db.models import Model, Q, QuerySet
from django.db.transaction import atomic, on_commit
from django.utils import timezone

from audit import checkpoints
from audit.context import current_actor, current_reason
from audit.hashing import NO_HASH
from audit.models import Entry
from audit.snapshots import encode, stored_snapshot

Values = Mapping[str, Any] | None
ADVISORY_LOCK = 0x43414445
_thread = threading.local()


@contextmanager
def transaction() -> Iterator[None]:
    """A transaction that is the only writer of the trail until it ends; SQLite's already are.

    Open a use case with this rather than `atomic`: taking this lock before any row's rules out deadlocks.
    """
    with atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [ADVISORY_LOCK])
        yield


def record(
    action: str, subject: Model | None = None, *, before: Values = None, after: Values = None, reason: str = ""
) -> Entry:
    """Write down an event that is no change of one record: a sign-in, a view, an export."""
    with transaction():
        return _append(action, subject, before, after, reason, is_change=False)


def save(subject: Model, action: str = "", *, reason: str = "", related: Values = None) -> None:
    """Save a record, with its many-to-many `related` sets, and write down its values before and after."""
    with transaction():
        before = stored_snapshot(subject)
        subject.save()
        for name, others in (related or {}).items():
            getattr(subject, name).set(others)
        after = stored_snapshot(subject)
        if after != before:
            _append(action or ("created" if before is None else "changed"), subject, before, after, reason)


def delete(subject: Model, action: str = "deleted", *, reason: str = "") -> None:
    with transaction():
        _append(action, subject, stored_snapshot(subject), None, reason)
        subject.delete()


def history(*subjects: Model) -> QuerySet[Entry]:
    """The entries about these records, newest first."""
    ids: dict[str, list[str]] = {}
    for subject in subjects:
        ids.setdefault(subject._meta.label_lower, []).append(str(subject.pk))
    return Entry.objects.filter(reduce(or_, (Q(subject_type=kind, subject_id__in=ids[kind]) for kind in ids)))


def _append(
    action: str, subject: Model | None, before: Values, after: Values, reason: str, *, is_change: bool = True
) -> Entry:
    """Call inside `transaction()`."""
    actor = current_actor()
    entry = Entry(
        actor_id=actor.user_id,
        actor=actor.name,
        channel=actor.channel,
        action=action,
        is_change=is_change,
        before=encode(before),
        after=encode(after),
        reason=str(reason or current_reason()),
    )
    if subject is not None:
        entry.subject_type, entry.subject_id, entry.subject = subject._meta.label_lower, str(subject.pk), str(subject)
        if scope := getattr(subject, "scope", None):
            entry.site_id = scope.site_id_of(subject)
    last, entry.previous_hash = Entry.objects.values_list("sequence", "hash").first() or (0, NO_HASH)
    entry.sequence, entry.at = last + 1, timezone.now()
    entry.hash = entry.compute_hash()
    entry.save(force_insert=True)
    _thread.has_unsigned = True
    on_commit(_sign_head, robust=True)
    return entry


def _sign_head() -> None:
    """Once for a transaction, however many entries it wrote."""
    if _thread.has_unsigned:
        _thread.has_unsigned = False
        checkpoints.advance_head()
