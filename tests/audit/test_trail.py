from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import DatabaseError, connection, transaction

from audit import checkpoints, trail, verification
from audit.context import acting_as, because
from audit.models import Entry
from audit.tasks import keep_checkpoint
from cadewatch.celery import app
from surveillance.accounts.models import Token
from surveillance.accounts.tokens import issue_token
from surveillance.registry.models import Vendor


def test_a_change_keeps_who_before_after_and_why(make_user):
    person, vendor = make_user(name="Nguyễn Thị An"), Vendor(name="Acme")
    trail.save(vendor)
    vendor.name = "吉田 Medical"
    with acting_as(person), because("Renamed"):
        trail.save(vendor)
    entry = trail.history(vendor).first()
    assert (entry.actor_id, entry.actor) == (person.pk, f"Nguyễn Thị An <{person.email}>")
    assert (entry.action, entry.reason) == ("changed", "Renamed")
    assert entry.differences == [("name", "Acme", "吉田 Medical")]


def test_saving_the_same_values_writes_no_entry(db):
    vendor = Vendor(name="Acme")
    trail.save(vendor)
    trail.save(vendor)
    assert Entry.objects.count() == 1


def test_an_entry_is_undone_with_its_change(db):
    with pytest.raises(ZeroDivisionError), trail.transaction():
        trail.save(Vendor(name="Acme"))
        raise ZeroDivisionError
    assert not Entry.objects.exists()


def test_secrets_stay_out(make_user):
    person = make_user()
    secret = issue_token(person, "script")
    written = str(list(Entry.objects.values()))
    assert "script" in written
    assert not any(text in written for text in (secret, Token.objects.get().digest, person.password))


def test_workers_and_commands_are_named(db):
    @app.task
    def write():
        trail.record("worked")

    write.delay()
    trail.record("commanded")
    assert dict(Entry.objects.values_list("action", "channel")) == {"worked": "worker", "commanded": "command"}


@pytest.mark.parametrize("statement", ["UPDATE audit_entry SET reason = 'x'", "DELETE FROM audit_entry", "other"])
def test_the_database_refuses_to_alter_entries(db, statement):
    if statement == "other":
        replace = "INSERT OR REPLACE INTO audit_entry SELECT * FROM audit_entry"
        statement = "TRUNCATE audit_entry" if connection.vendor == "postgresql" else replace
    trail.record("something")
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        connection.cursor().execute(statement)


def test_concurrent_writers_make_one_chain_with_its_head_signed(transactional_db, settings):
    def write(writer):
        for number in range(15):
            trail.save(Vendor(name=f"{writer}-{number}"))
        connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    assert list(Entry.objects.values_list("sequence", flat=True)) == list(range(90, 0, -1))
    assert checkpoints.read(settings.CHECKPOINTS_DIR / "head.json").sequence == 90
    assert list(verification.problems()) == []


def test_the_hourly_task_keeps_each_head_once(transactional_db, settings):
    for _ in range(2):
        trail.record("something")
        keep_checkpoint.delay()
        keep_checkpoint.delay()
    assert sorted(checkpoints.read(path).sequence for path in settings.CHECKPOINTS_DIR.glob("kept-*")) == [1, 2]
