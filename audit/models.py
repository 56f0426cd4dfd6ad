from datetime import UTC
from typing import Any

from django.db import models

from audit.hashing import HASHED_FIELDS, entry_hash
from audit.snapshots import decode


class Entry(models.Model):
    """One link of the trail. It has no foreign key, so that it outlives whatever it names."""

    append_only = True

    sequence = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField(db_index=True)
    actor_id = models.BigIntegerField(null=True, db_index=True)
    actor = models.TextField()
    channel = models.CharField(max_length=20)
    action = models.CharField(max_length=100, db_index=True)
    subject_type = models.CharField(max_length=100, blank=True)
    subject_id = models.CharField(max_length=100, blank=True)
    subject = models.TextField(blank=True)
    site_id = models.BigIntegerField(null=True, db_index=True)
    is_change = models.BooleanField(help_text="Whether before and after hold the whole record.")
    # JSON kept as text: a database's own JSON type respells numbers, which would break the hash.
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    previous_hash = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)

    class Meta:
        ordering = ["-sequence"]
        verbose_name_plural = "entries"
        indexes = [
            models.Index(fields=["subject_type", "subject_id", "sequence"], name="audit_entry_subject"),
            # Entries are wide, so the usual filters are answered without reading those that they pass over.
            models.Index(fields=["sequence", "at", "site_id", "channel"], name="audit_entry_filters"),
        ]

    def __str__(self) -> str:
        return f"Entry {self.sequence}"

    def compute_hash(self) -> str:
        return entry_hash([getattr(self, name) for name in HASHED_FIELDS])

    @property
    def values_before(self) -> dict[str, Any]:
        return decode(self.before)

    @property
    def values_after(self) -> dict[str, Any]:
        return decode(self.after)

    @property
    def differences(self) -> list[tuple[str, Any, Any]]:
        """(field, before, after) for each field that differs."""
        before, after = self.values_before, self.values_after
        return [
            (name, before.get(name), after.get(name))
            for name in {**before, **after}
            if before.get(name, "") != after.get(name, "") and (before.get(name), after.get(name)) != (None, None)
        ]


class Signature(models.Model):
    """A person's electronic signature of a record as it then stood (21 CFR 11.50 and 11.70)."""

    append_only = True

    subject_type = models.CharField(max_length=100)
    subject_id = models.CharField(max_length=100)
    signer_id = models.BigIntegerField()
    name = models.TextField(help_text="The signer's name at the time.")
    meaning = models.TextField()
    signed_at = models.DateTimeField()
    content_sha256 = models.CharField(max_length=64, help_text="Of what was signed.")

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["subject_type", "subject_id"], name="audit_signature_subject")]

    def __str__(self) -> str:
        return f"{self.name}, {self.signed_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC: {self.meaning}"
