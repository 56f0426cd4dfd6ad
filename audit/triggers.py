"""Database triggers that refuse to change or delete the rows of any model with `append_only = True`.

They are installed after every migration and not by one, because SQLite drops them whenever it rebuilds a table.
"""

from typing import Any

from django.apps import apps
from django.db import connection

POSTGRESQL_FUNCTION = """
CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE EXCEPTION '% is append-only', TG_TABLE_NAME USING ERRCODE = 'integrity_constraint_violation'; END $$
"""


def wanted() -> dict[str, tuple[str, str]]:
    """The table and the defining statement of each trigger, by name."""
    present = connection.introspection.table_names()
    triggers = {}
    for model in apps.get_models():
        table, key = model._meta.db_table, model._meta.pk.column
        if not getattr(model, "append_only", False) or table not in present:
            continue
        if connection.vendor == "postgresql":
            events = {"keep": f"UPDATE OR DELETE OR TRUNCATE ON {table} EXECUTE FUNCTION refuse_change()"}
        else:
            refuse = f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
            events = {
                "update": f"UPDATE ON {table} {refuse}",
                "delete": f"DELETE ON {table} {refuse}",
                # INSERT OR REPLACE deletes without firing delete triggers.
                "replace": f"INSERT ON {table} WHEN EXISTS (SELECT 1 FROM {table} WHERE {key} = NEW.{key}) {refuse}",
            }
        for event, definition in events.items():
            triggers[f"{table}_{event}"] = (table, f"CREATE TRIGGER {table}_{event} BEFORE {definition}")
    return triggers


def missing() -> list[str]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT tgname FROM pg_trigger WHERE tgenabled IN ('O', 'A')")
        else:
            cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        active = {name for (name,) in cursor.fetchall()}
    return [name for name in wanted() if name not in active]


def drop(name: str) -> None:
    on_table = f" ON {wanted()[name][0]}" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TRIGGER IF EXISTS {name}{on_table}")


def install_after_migrating(**kwargs: Any) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(POSTGRESQL_FUNCTION)
        for name in missing():
            drop(name)
            cursor.execute(wanted()[name][1])
