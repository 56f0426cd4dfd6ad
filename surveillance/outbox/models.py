import base64
import secrets

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from surveillance.access.rules import ADMINISTRATORS
from surveillance.access.scopes import Scope
from surveillance.pages.values import Badge


class Outgoing(models.Model):
    """Something to deliver. It is marked sent only after the other end has taken it."""

    key = models.CharField(max_length=200, help_text="Queuing the same key again sends nothing more.")
    queued_at = models.DateTimeField(default=timezone.now)
    next_attempt_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    last_error = models.CharField(max_length=300, blank=True)
    sent_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True

    @property
    def state(self) -> Badge:
        if self.sent_at:
            return Badge("Sent", "good")
        return Badge("Failed; will retry", "bad") if self.last_error else Badge("Waiting", "warning")

    @property
    def message_id(self) -> str:
        """The same at every attempt, so that a receiver can drop what a crash made us send twice."""
        return salted_hmac("outbox", f"{self._meta.label} {self.pk} {self.key}", algorithm="sha256").hexdigest()[:32]


class Mail(Outgoing):
    """One message to one address."""

    scope = Scope(site=None, roles=ADMINISTRATORS)

    recipient = models.EmailField()
    subject = models.CharField(max_length=300)
    body = models.TextField(blank=True)
    confidential = models.BooleanField(default=False, help_text="The body is erased once it is sent.")

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["key", "recipient"], name="mail_once")]
        indexes = [models.Index(fields=["next_attempt_at"], condition=models.Q(sent_at=None), name="mail_waiting")]

    def __str__(self) -> str:
        return f"{self.subject} (to {self.recipient})"


class Attachment(models.Model):
    """Its content is erased once the message is sent. The hash stays, to show what went."""

    mail = models.ForeignKey(Mail, models.CASCADE, related_name="attachments")
    name = models.CharField(max_length=200)
    content_type = models.CharField(max_length=100)
    sha256 = models.CharField(max_length=64)
    content = models.BinaryField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


def new_salt() -> str:
    return secrets.token_hex(32)


class Webhook(models.Model):
    """An address that is told of events. Its path often holds the receiver's own secret, so the trail hides it."""

    scope = Scope(site="site", roles=ADMINISTRATORS)
    audit_mask = ("url", "salt")

    name = models.CharField(max_length=100, help_text="What receives it, such as “Quality management system”.")
    url = models.CharField("address", max_length=1000)
    site = models.ForeignKey(
        "registry.Site", models.PROTECT, null=True, blank=True, related_name="+", help_text="Empty: every site."
    )
    paused = models.BooleanField(default=False, help_text="Its events wait, and are sent when it is resumed.")
    salt = models.CharField(max_length=64, default=new_salt, editable=False)

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("outbox:webhook", args=[self.pk])

    @property
    def signing_key(self) -> bytes:
        """Derived from the installation's key, so that a copy of the database alone signs nothing."""
        return salted_hmac("webhook", self.salt, algorithm="sha256").digest()

    @property
    def secret(self) -> str:
        return f"whsec_{base64.b64encode(self.signing_key).decode()}"


class Call(Outgoing):
    """One event, for one webhook."""

    scope = Scope(site="webhook__site", roles=ADMINISTRATORS)

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="calls")
    event = models.CharField(max_length=100)
    body = models.TextField()

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["key", "webhook"], name="call_once")]
        indexes = [models.Index(fields=["next_attempt_at"], condition=models.Q(sent_at=None), name="call_waiting")]

    def __str__(self) -> str:
        return f"{self.event} (to webhook {self.webhook_id})"
