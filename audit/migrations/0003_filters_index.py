from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("audit", "0002_signature")]

    operations = [
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["sequence", "at", "site_id", "channel"], name="audit_entry_filters"),
        )
    ]
