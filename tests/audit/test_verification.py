"""Each test edits the database directly, as somebody with its password could, and puts the triggers back."""

import json

import pytest
from django.db import connection

from audit import checkpoints, trail, triggers, verification
from audit.models import Entry
from surveillance.registry.models import Vendor
from tests.conftest import drop_triggers


@pytest.fixture(autouse=True)
def six_entries(transactional_db):
    for number in range(1, 7):
        trail.save(Vendor(pk=number, name=f"Vendor {number}"))


def tamper(*statements):
    drop_triggers()
    for statement in statements:
        connection.cursor().execute(statement)
    triggers.install_after_migrating()


def problems():
    return list(verification.problems())


def rehash_from(first, last):
    drop_triggers()
    for entry in Entry.objects.filter(sequence__range=(first, last)).order_by("sequence"):
        entry.previous_hash = Entry.objects.get(sequence=entry.sequence - 1).hash
        entry.hash = entry.compute_hash()
        entry.save()
    triggers.install_after_migrating()


def test_an_untouched_trail_is_whole():
    assert problems() == []


@pytest.mark.parametrize(
    "edit", ["reason = 'x'", "actor = 'x'", "actor_id = 7", "at = '2020-01-01 00:00:00'", "site_id = 1", "hash = 'x'"]
)
def test_names_the_first_changed_entry(edit):
    tamper(f"UPDATE audit_entry SET {edit} WHERE sequence IN (3, 5)")
    assert problems() == ["Entry 3 was changed."]


@pytest.mark.parametrize("column", ["after", "before", "subject_id", "subject_type", "previous_hash", "at"])
def test_nonsense_in_an_entry_is_named_like_any_change(column):
    nonsense = "'0001-01-01'" if column == "at" and connection.vendor == "postgresql" else "'x'"
    tamper(f'UPDATE audit_entry SET "{column}" = {nonsense} WHERE sequence = 3')
    assert problems()[0] == "Entry 3 was changed."


@pytest.mark.parametrize("sequence", [1, 4])
def test_names_a_removed_entry(sequence):
    tamper(f"DELETE FROM audit_entry WHERE sequence = {sequence}")
    assert problems()[0].startswith(f"Entry {sequence} was removed")


def test_names_the_first_reordered_entry():
    swap = [(2, 99), (4, 2), (99, 4)]
    tamper(*(f"UPDATE audit_entry SET sequence = {new} WHERE sequence = {old}" for old, new in swap))
    assert problems()[0].startswith("Entry 2 was reordered")


def test_notices_an_entry_given_a_fresh_hash():
    tamper("UPDATE audit_entry SET reason = 'x' WHERE sequence = 3")
    rehash_from(3, 3)
    assert problems()[0].startswith("Entry 3 was rewritten")


@pytest.mark.parametrize("first_lost", [6, 1])
def test_notices_a_cut_off_tail(first_lost):
    tamper(*(f"DELETE FROM {t} >= {first_lost}" for t in ("audit_entry WHERE sequence", "registry_vendor WHERE id")))
    assert problems() == [f"The tail was cut off: entry {first_lost} is the first one missing, and entry 6 was signed."]


def test_later_entries_do_not_hide_a_cut():
    tamper("DELETE FROM audit_entry WHERE sequence = 6", "DELETE FROM registry_vendor WHERE id = 6")
    for _ in range(3):
        trail.record("signed in")
    (problem,) = problems()
    assert problem.startswith("The chain was rewritten between entries 1 and 6")


def test_a_rewritten_chain_is_placed_between_checkpoints():
    checkpoints.keep_head()
    for _ in range(3):
        trail.record("signed in")
    tamper("UPDATE audit_entry SET actor = 'somebody else' WHERE sequence = 8")
    rehash_from(8, 9)
    (problem,) = problems()
    assert problem.startswith("The chain was rewritten between entries 7 and 9")


def test_notices_a_forged_or_missing_checkpoint(settings):
    head = settings.CHECKPOINTS_DIR / "head.json"
    head.write_text(json.dumps(json.loads(head.read_text()) | {"sequence": 5, "hash": Entry.objects.get(pk=5).hash}))
    assert problems() == ["Checkpoint head.json does not carry this installation's signature."]
    head.unlink()
    assert "head.json, is missing" in problems()[0]


def test_notices_missing_triggers():
    drop_triggers()
    assert "is missing or disabled" in problems()[0]


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("UPDATE registry_vendor SET name = 'x' WHERE id = 2", "Vendor 2 no longer matches entry 2: name."),
        ("DELETE FROM registry_vendor WHERE id = 2", "Vendor 2 of entry 2 is gone, and no entry deleted it."),
        (
            "INSERT INTO registry_vendor (id, name, address, retired) VALUES (9, 'x', '', false)",
            "Vendor 9 is in the database, but no entry created it.",
        ),
    ],
)
def test_notices_a_record_that_differs_from_its_entry(statement, problem):
    tamper(statement)
    assert problems() == [problem]


def test_notices_a_promotion_made_in_the_database(make_user):
    person = make_user("reviewer")
    tamper("UPDATE accounts_user SET role = 'administrator'")
    assert problems() == [f"Person {person.pk} no longer matches entry 7: role."]


def test_a_recorded_deletion_is_no_problem():
    trail.delete(Vendor.objects.get(pk=2))
    assert problems() == []
