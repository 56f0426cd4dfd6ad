"""`audit verify`: the chain, its checkpoints, its triggers, and whatever the applications register.

Each check yields one sentence for each problem that it finds.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Max, Model, QuerySet

from audit import checkpoints, trail, triggers
from audit.hashing import HASHED_FIELDS, NO_HASH, entry_hash
from audit.models import Entry
from audit.snapshots import decode, encoded_snapshot

Check = Callable[[], Iterable[str]]
BATCH = 500

checks: dict[str, Check] = {}


def register(name: str) -> Callable[[Check], Check]:
    def add(check: Check) -> Check:
        checks[name] = check
        return check

    return add


def cover(*models: type[Model]) -> None:
    """Have every row of these models checked against the last `trail.save` of it."""
    for model in models:
        checks[str(model._meta.verbose_name_plural)] = partial(_check_records, model)


def problems() -> Iterator[str]:
    for check in checks.values():
        yield from check()


@register("chain")
def _check_chain() -> Iterator[str]:
    """Names only the first break: nothing after it can be trusted."""
    expected, previous = 1, NO_HASH
    for *values, stored in _links():
        _, sequence, links_to, *_ = values
        if sequence != expected:
            yield f"Entry {expected} was removed: the trail goes on at entry {sequence}."
            return
        if links_to != previous or entry_hash(values) != stored:
            yield _describe_break(values, stored, previous)
            return
        expected, previous = expected + 1, stored


def _links() -> Iterator[tuple[Any, ...]]:
    """Not through `iterator`, for whose cursor PostgreSQL first copies the whole trail."""
    rest = links = Entry.objects.order_by("sequence").values_list(*HASHED_FIELDS, "hash")
    while batch := list(rest[: 4 * BATCH]):
        yield from batch
        rest = links.filter(sequence__gt=batch[-1][1])


def _describe_break(values: list[Any], stored: str, previous: str) -> str:
    _, sequence, links_to, *_ = values
    if entry_hash(values) == stored:
        return f"Entry {max(sequence - 1, 1)} was rewritten, or entry {sequence} was: their hashes no longer link."
    if links_to != previous:
        parent = Entry.objects.filter(hash=str(links_to)).first()
        if parent or links_to == NO_HASH:
            return f"Entry {sequence} was reordered: it was written after another entry than the one now before it."
    return f"Entry {sequence} was changed."


@register("checkpoints")
def _check_checkpoints() -> Iterator[str]:
    signed = []
    with checkpoints.locked_folder() as folder:
        paths = sorted(folder.glob("*.json"), key=str)
    for path in paths:
        try:
            signed.append(checkpoints.read(path))
        except checkpoints.ForgedCheckpoint:
            yield f"Checkpoint {path.name} does not carry this installation's signature."
    newest = Entry.objects.aggregate(newest=Max("sequence", default=0))["newest"]
    if newest and folder / checkpoints.HEAD not in paths:
        yield f"The newest checkpoint, {checkpoints.HEAD}, is missing, so a cut-off tail would not show."
    sound = 0
    for checkpoint in sorted(signed, key=lambda checkpoint: checkpoint.sequence):
        if checkpoint.sequence > newest:
            last = max(other.sequence for other in signed)
            yield f"The tail was cut off: entry {newest + 1} is the first one missing, and entry {last} was signed."
            return
        if not checkpoint.holds():
            yield (
                f"The chain was rewritten between entries {sound + 1} and {checkpoint.sequence}: "
                f"it differs from the checkpoint signed at {checkpoint.at}."
            )
            return
        sound = checkpoint.sequence


@register("append-only triggers")
def _check_triggers() -> Iterator[str]:
    for name in triggers.missing():
        yield f"The database trigger {name} is missing or disabled."


def _check_records(model: type[Model]) -> Iterator[str]:
    changes = Entry.objects.filter(subject_type=model._meta.label_lower, is_change=True).order_by()
    stored = in_batches(model._base_manager.all(), "pk")
    gone = (_not_stored(model, ids) for ids in in_batches(changes, "subject_id"))
    for ids in chain(stored, filter(None, gone)):
        if any(_compare(model, changes, ids)):
            # Look again with writers held off: a change between the two reads is no tampering.
            with trail.transaction():
                confirmed = list(_compare(model, changes, ids))
            yield from confirmed


def in_batches(rows: QuerySet[Any], column: str) -> Iterator[list[str]]:
    """The column's distinct values, a few at a time, so that memory does not grow with the table."""
    rest = values = rows.order_by(column).values_list(column, flat=True).distinct()
    while batch := list(rest[:BATCH]):
        yield list(map(str, batch))
        rest = values.filter(**{f"{column}__gt": batch[-1]})


def _stored(model: type[Model], ids: list[str]) -> QuerySet[Any]:
    return model._base_manager.filter(pk__in=[text for text in ids if _could_be_key(model, text)]).order_by()


def _not_stored(model: type[Model], ids: list[str]) -> list[str]:
    return sorted(set(ids) - set(map(str, _stored(model, ids).values_list("pk", flat=True))))


def _compare(model: type[Model], changes: QuerySet[Entry], ids: list[str]) -> Iterator[str]:
    kind, masked = str(model._meta.verbose_name).capitalize(), getattr(model, "audit_mask", ())
    found = _stored(model, ids).prefetch_related(*(field.name for field in model._meta.many_to_many))
    rows = {str(row.pk): row for row in found}
    entries = changes.filter(subject_id__in=ids).values_list("subject_id", "sequence", "after")
    last = {key: (sequence, after) for key, sequence, after in sorted(entries)}
    for key in ids:
        row, (sequence, after) = rows.get(key), last.get(key, (None, ""))
        if not after:
            if row:
                yield f"{kind} {key} is in the database, but no entry created it."
        elif row is None:
            yield f"{kind} {key} of entry {sequence} is gone, and no entry deleted it."
        elif (now := encoded_snapshot(row)) != after:
            # Fields that a later release adds or drops are in only one of the two.
            then, stored = decode(after), decode(now).items()
            if differing := [name for name, value in stored if name not in masked and then.get(name, value) != value]:
                yield f"{kind} {key} no longer matches entry {sequence}: {', '.join(differing)}."


def _could_be_key(model: type[Model], text: str) -> bool:
    try:
        model._meta.pk.to_python(text)
    except ValidationError:
        return False
    return True
