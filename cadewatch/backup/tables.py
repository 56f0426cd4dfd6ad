"""Every table as lines of JSON, which SQLite and PostgreSQL both take back.

Tables are found from the migrations that the database has had, and not from today's models. So no application is
named here, and a backup can be made before an upgrade and restored after it.
"""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from itertools import islice
from typing import IO, Any

from django.apps import apps
from django.db import connection, connections
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import AutoField, Field, JSONField, Model
from django.utils.duration import duration_iso_string

from cadewatch.backup import BackupError

Migration = tuple[str, str]
SNAPSHOT = "snapshot"
BATCH = 500
AS_IN_JSON = ("AutoField", "IntegerField", "CharField", "TextField", "FloatField", "BooleanField")


def applied_migrations() -> list[Migration]:
    return sorted(MigrationLoader(connection).applied_migrations)


def models_after(migrations: Iterable[Migration]) -> list[type[Model]]:
    loader = MigrationLoader(None)
    nodes = [node for node in migrations if node in loader.graph.nodes]
    found = loader.project_state(nodes).apps.get_models(include_auto_created=True)
    return [model for model in found if model._meta.managed and not model._meta.proxy]


def refuse_unknown(migrations: Iterable[Migration], holder: str) -> None:
    known = MigrationLoader(None).disk_migrations
    for app, name in migrations:
        if (app, name) not in known:
            raise BackupError(f"{holder} is from a later cadewatch: this one lacks the migration {app}.{name}")


@contextmanager
def snapshot() -> Iterator[None]:
    """Until this ends, `write_rows` sees the database as it is now. Nobody has to wait for it."""
    reader = connections[SNAPSHOT] = connections.create_connection("default")
    with closing(reader), reader.cursor() as cursor:
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if _is_postgresql() else "BEGIN")
        cursor.execute("SELECT count(*) FROM django_migrations")  # The first read fixes the moment.
        yield


def write_rows(model: type[Model], file: IO[bytes]) -> int:
    rows = model._base_manager.using(SNAPSHOT).order_by().values_list(*(field.attname for field in _fields(model)))
    encode, count = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode, 0
    for batch in _batches(rows.iterator(BATCH)):
        file.write("".join(encode(row) + "\n" for row in batch).encode())
        count += len(batch)
    return count


def columns(model: type[Model]) -> list[str]:
    return [str(field.column) for field in _fields(model)]


def last_id(model: type[Model]) -> int:
    """Kept, so that a deleted record's number, which the trail still names, is never given to another."""
    if not isinstance(model._meta.pk, AutoField):
        return 0
    with connection.cursor() as cursor:
        if _is_postgresql():
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", _id_column(model))
        else:
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        return int(cursor.fetchone()[0] or 0)


def holds_records() -> bool:
    present = connection.introspection.table_names()
    ours = (apps.get_model(label) for label in ("audit.Entry", "accounts.User"))
    return any(model._meta.db_table in present and model._base_manager.exists() for model in ours)


def migrate_to(migrations: list[Migration]) -> None:
    executor = MigrationExecutor(connection)
    if set(executor.loader.applied_migrations) - set(migrations):
        raise BackupError("this database has tables of a later cadewatch than the backup: restore into an empty one")
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    wanted = [(step, backwards) for step, backwards in plan if (step.app_label, step.name) in migrations]
    executor.migrate(None, plan=wanted)


def empty(model: type[Model]) -> None:
    """Migrations leave rows of their own, such as content types, whose numbers may differ from the backup's."""
    if model._base_manager.exists():
        with connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")


def load_rows(model: type[Model], names: list[str], file: IO[bytes], last: int) -> None:
    """With plain SQL, so that no default, `auto_now` or signal changes a value."""
    fields, quote = {field.column: field for field in _fields(model)}, connection.ops.quote_name
    readers = [_reader(fields[name]) for name in names]
    rows = (
        [read(value) if read and value is not None else value for read, value in zip(readers, row, strict=True)]
        for row in map(json.loads, file)
    )
    table = f"{quote(model._meta.db_table)} ({', '.join(map(quote, names))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if _is_postgresql():
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            if last:
                cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [*_id_column(model), last])
        else:
            for batch in _batches(rows):
                cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(names))})", batch)
            if last:
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [model._meta.db_table, last])


def _reader(field: "Field[Any, Any]") -> Callable[[Any], Any] | None:
    stored, database = field.target_field if field.is_relation else field, connections["default"]  # type: ignore[attr-defined]
    if stored.get_internal_type().endswith(AS_IN_JSON):
        return None
    if isinstance(stored, JSONField):
        return json.dumps
    return lambda value: stored.get_db_prep_save(stored.to_python(value), database)


def _as_text(value: object) -> str:
    """As the field's `to_python` reads it."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)


def _fields(model: type[Model]) -> list["Field[Any, Any]"]:
    return [field for field in model._meta.local_concrete_fields if not field.generated]


def _id_column(model: type[Model]) -> list[str]:
    return [connection.ops.quote_name(model._meta.db_table), str(model._meta.pk.column)]


def _batches(rows: Iterator[Any]) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(rows, BATCH)), [])


def _is_postgresql() -> bool:
    return connection.vendor == "postgresql"
