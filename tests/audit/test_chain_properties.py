import shutil
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings as django_settings
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from audit import checkpoints, trail, verification
from audit.models import Entry
from tests.conftest import drop_triggers

texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)
values = st.dictionaries(texts, st.none() | st.booleans() | st.integers() | st.floats() | texts, max_size=3)
events = st.lists(st.tuples(texts, values, texts), min_size=2, max_size=5)
seeded = settings(
    derandomize=True, deadline=None, max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@contextmanager
def chain_of(events):
    """Each example starts from an empty trail."""
    shutil.rmtree(django_settings.CHECKPOINTS_DIR, ignore_errors=True)
    with transaction.atomic():
        drop_triggers()
        entries = [trail.record(action, after=after, reason=reason) for action, after, reason in events]
        checkpoints.advance_head()
        assert problems() == []
        yield entries
        transaction.set_rollback(True)


def problems():
    return [*verification.checks["chain"](), *verification.checks["checkpoints"]()]


def altered(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return value[:-1] + ("y" if value.endswith("x") else "x")
    return 1 if value is None else value + timedelta(microseconds=1)


@seeded
@given(events, st.data())
def test_a_change_to_any_field_of_any_entry_is_found(db, events, data):
    with chain_of(events) as entries:
        entry = data.draw(st.sampled_from(entries))
        row = Entry.objects.filter(pk=entry.pk)
        for name in {field.name for field in Entry._meta.fields} - {"sequence"}:
            row.update(**{name: altered(getattr(entry, name))})
            assert f"entry {entry.pk} " in problems()[0].lower(), name
            row.update(**{name: getattr(entry, name)})


@seeded
@given(events, st.data())
def test_any_removal_is_found_even_with_the_hashes_made_again(db, events, data):
    with chain_of(events) as entries:
        kept = data.draw(st.sets(st.sampled_from(range(len(entries))), max_size=len(entries) - 1))
        Entry.objects.all().delete()
        previous = entries[0].previous_hash
        for sequence, entry in enumerate((entries[place] for place in sorted(kept)), 1):
            entry.sequence, entry.previous_hash = sequence, previous
            entry.hash = previous = entry.compute_hash()
            entry.save(force_insert=True)
        assert "cut off" in problems()[0]
