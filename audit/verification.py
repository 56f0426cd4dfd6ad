"""`audit verify`: the chain, its checkpoints, its triggers, and whatever the applications register.

Each check yields one sentence for each problem that it finds.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice

from django.db.models import CharField, Exists, Max, Model, OuterRef
from django.db.models.functions import Cast

from audit import checkpoints, trail, triggers
from audit.models import HASHED_FIELDS, NO_HASH, Entry, entry_hash
from audit.snapshots import snapshot

Check = Callable[[], Iterable[str]]
BATCH = 200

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
    for *values, stored in Entry.objects.order_by("sequence").values_list(*HASHED_FIELDS, "hash").iterator(2000):
        _, sequence, links_to, *_ = values
        if sequence != expected:
            yield f"Entry {expected} was removed: the trail goes on at entry {sequence}."
            return
        if links_to != previous or entry_hash(values) != stored:
            yield _describe_break(values, stored, previous)
            return
        expected, previous = expected + 1, stored


def _describe_break(values: list[object], stored: str, previous: str) -> str:
    _, sequence, links_to, *_ = values
    if entry_hash(values) == stored:
        assert isinstance(sequence, int)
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
        paths = sorted(folder.glob("*.json"))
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
    kind = str(model._meta.verbose_name).capitalize()
    changes = Entry.objects.filter(subject_type=model._meta.label_lower, is_change=True)
    masked = getattr(model, "audit_mask", ())

    def compare(ids: list[object]) -> Iterator[str]:
        rows = model._base_manager.filter(pk__in=ids).prefetch_related(*(f.name for f in model._meta.many_to_many))
        last = {entry.subject_id: entry for entry in changes.filter(subject_id__in=map(str, ids)).order_by("sequence")}
        for row in rows:
            entry = last.get(str(row.pk))
            if entry is None or not entry.after:
                yield f"{kind} {row.pk} is in the database, but no entry created it."
                continue
            # Fields that a later release adds or drops are in only one of the two.
            now, then = snapshot(row), entry.values_after
            if differing := [name for name in now if name in then and name not in masked and now[name] != then[name]]:
                yield f"{kind} {row.pk} no longer matches entry {entry.sequence}: {', '.join(differing)}."

    all_ids = iter(model._base_manager.order_by("pk").values_list("pk", flat=True))
    while ids := list(islice(all_ids, BATCH)):
        if any(compare(ids)):
            # Look again with writers held off: a change between the two reads is no tampering.
            with trail.transaction():
                confirmed = list(compare(ids))
            yield from confirmed

    later = changes.filter(subject_id=OuterRef("subject_id"), sequence__gt=OuterRef("sequence"))
    present = model._base_manager.values_list(Cast("pk", CharField()))
    for entry in changes.exclude(after="").exclude(Exists(later)).exclude(subject_id__in=present):
        yield f"{kind} {entry.subject_id} of entry {entry.sequence} is gone, and no entry deleted it."
