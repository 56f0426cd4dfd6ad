from django.db import models
from django.utils import timezone

from reports.content import new_number
from surveillance.access.rules import OVERSEERS
from surveillance.access.scopes import Scope


class Export(models.Model):
    """Everything about a period, for an inspector. This table is the queue: a task fills in the file."""

    scope = Scope(site=None, roles=OVERSEERS)
    audit_omit = ("due_at", "attempts")

    number = models.CharField(max_length=20, unique=True, default=new_number)
    first_day = models.DateField("from (UTC)")
    last_day = models.DateField("to (UTC)")
    requested_at = models.DateTimeField(default=timezone.now)
    requested_by = models.TextField()
    due_at = models.DateTimeField(default=timezone.now, help_text="A worker that takes it puts this off.")
    attempts = models.PositiveSmallIntegerField(default=0)
    problem = models.TextField(blank=True, help_text="Why it was given up.")
    file_name = models.CharField(max_length=100, blank=True, help_text="In storage. Empty until it is ready.")
    sha256 = models.CharField(max_length=64, blank=True)
    size = models.PositiveBigIntegerField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Export {self.number}"
