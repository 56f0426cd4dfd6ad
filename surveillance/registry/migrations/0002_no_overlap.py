"""The database itself refuses two deployments at once for a unit, or for a room.

SQLite drops these triggers whenever it rebuilds the table: a migration that alters it must run `forbid` again.
"""

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

# The range of one id stands in for equality, which would need an extension that only a superuser may install.
POSTGRESQL = """
ALTER TABLE registry_deployment ADD CONSTRAINT deployment_{0}_no_overlap
EXCLUDE USING gist (int8range({0}_id, {0}_id, '[]') WITH &&, tstzrange(started_at, ended_at) WITH &&)
"""
SQLITE = """
CREATE TRIGGER IF NOT EXISTS deployment_no_overlap_{0} BEFORE {0} ON registry_deployment WHEN EXISTS (
    SELECT 1 FROM registry_deployment other
    WHERE other.id != NEW.id AND (other.unit_id = NEW.unit_id OR other.room_id = NEW.room_id)
    AND (other.ended_at IS NULL OR other.ended_at > NEW.started_at)
    AND (NEW.ended_at IS NULL OR NEW.ended_at > other.started_at)
) BEGIN SELECT RAISE(ABORT, 'deployments overlap'); END
"""


def forbid(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        statements = [POSTGRESQL.format(column) for column in ("unit", "room")]
    else:
        statements = [SQLITE.format(event) for event in ("insert", "update")]
    for statement in statements:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("registry", "0001_initial")]
    operations = [migrations.RunPython(forbid)]
