import json
import zlib
from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from surveillance.access.scopes import Scope
from surveillance.registry.models import Site


def pack(document: object) -> bytes:
    return zlib.compress(json.dumps(document, separators=(",", ":"), allow_nan=False).encode())


def unpack(data: bytes | memoryview) -> dict[str, Any]:
    return dict(json.loads(zlib.decompress(data)))


class Study(models.Model):
    """It never changes, and is never deleted: a look at a test set cannot be taken back. The table is not kept."""

    scope = Scope(site="site")
    append_only = True

    title = models.CharField(max_length=200)
    site = models.ForeignKey(Site, models.PROTECT, null=True, blank=True, related_name="studies")
    summary = models.TextField()
    case_count = models.PositiveIntegerField()
    leaks = models.BooleanField(null=True, help_text="Whether the data check fails. Null: it had nothing to check.")
    test_set = models.CharField(max_length=64, blank=True, db_index=True, help_text="A fingerprint of its cases.")
    test_set_use = models.PositiveIntegerField(null=True, help_text="Which study of that test set this is, from 1.")
    packed_cases = models.BinaryField(help_text="Numbers alone, which name no patient.")
    packed_findings = models.BinaryField(help_text="The design, the notes on the table, the results and the plots.")
    run_at = models.DateTimeField(default=timezone.now)
    run_by = models.TextField()

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("studies:study", args=[self.pk])

    @cached_property
    def findings(self) -> dict[str, Any]:
        return unpack(self.packed_findings)


class SealedStudy(models.Model):
    """A study's sealed PDF."""

    scope = Scope(site="study__site")
    append_only = True

    study = models.OneToOneField(Study, models.PROTECT, related_name="sealed")
    number = models.CharField(max_length=20, unique=True)
    pdf = models.BinaryField()
    certificate = models.TextField(help_text="Of the seal, in PEM form.")
    issued_at = models.DateTimeField()
    issued_by = models.TextField()

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "sealed studies"

    def __str__(self) -> str:
        return f"Study report {self.number}"
