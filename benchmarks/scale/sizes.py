"""What the database holds, for sizing an installation."""

from django.apps import apps
from django.db import connection

from surveillance.intake.models import Procedure

LARGEST = 12
BYTES = {
    "postgresql": "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables",
    "sqlite": "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY 1",
}


def print_sizes() -> None:
    with connection.cursor() as cursor:
        cursor.execute(BYTES[connection.vendor])
        sizes, procedures = dict(cursor.fetchall()), Procedure.objects.count()
    models = {model._meta.db_table: model for model in apps.get_models() if not model._meta.proxy}
    print("\n| Table | Rows | Bytes a procedure, with indexes |\n|---|---|---|")
    for table in sorted(models, key=sizes.get, reverse=True)[:LARGEST]:
        print(f"| {table} | {models[table]._base_manager.count():,} | {sizes[table] / procedures:,.0f} |")
    print(f"| All, {sum(sizes.values()) / 1e9:.2f} GB | | {sum(sizes.values()) / procedures:,.0f} |")
