from django.db import models
from django.utils import timezone

from surveillance.access.rules import ADMINISTRATORS
from surveillance.access.scopes import Scope


class Mail(models.Model):
    """One message to one address. It is marked sent only after the server has taken it."""

    scope = Scope(site=None, roles=ADMINISTRATORS)

    key = models.CharField(max_length=200, help_text="Queuing the same key again sends nothing more.")
    recipient = models.EmailField()
    subject = models.CharField(max_length=300)
    body = models.TextField(blank=True)
    confidential = models.BooleanField(default=False, help_text="The body is erased once it is sent.")
    queued_at = models.DateTimeField(default=timezone.now)
    next_attempt_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    last_error = models.CharField(max_length=300, blank=True)
    sent_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["key", "recipient"], name="mail_once")]
        indexes = [models.Index(fields=["next_attempt_at"], condition=models.Q(sent_at=None), name="mail_waiting")]

    def __str__(self) -> str:
        return f"{self.subject} (to {self.recipient})"
