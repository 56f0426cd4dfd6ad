"""What passes between a site and a vendor about a report."""

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from reports.content import new_number
from reports.models.reports import Report
from surveillance.access.rules import OVERSEERS
from surveillance.access.scopes import Scope
from surveillance.analyses.models import Event
from surveillance.intake.models import Procedure
from surveillance.outbox.models import Mail


class Delivery(models.Model):
    """A report's mail to one of its vendor's contacts. The outbox knows how far it has come."""

    append_only = True

    report = models.ForeignKey(Report, models.PROTECT, related_name="deliveries")
    mail = models.OneToOneField(Mail, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"Delivery of report {self.report.number} to {self.mail.recipient}"


class Acknowledgement(models.Model):
    """The vendor says that it has received a report. That is no agreement with it."""

    scope = Scope(site="report__site", vendor="report__vendor")
    append_only = True

    report = models.OneToOneField(Report, models.PROTECT, related_name="acknowledgement")
    name = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Acknowledgement of report {self.report.number}"


class Outcome(models.TextChoices):
    UPHELD = "upheld", "Report upheld"
    SUPERSEDED = "superseded", "Report superseded"


class Dispute(models.Model):
    scope = Scope(site="report__site", roles=OVERSEERS, vendor="report__vendor")
    audit_omit = ("videos_held",)

    number = models.CharField(max_length=20, unique=True, default=new_number)
    report = models.ForeignKey(Report, models.PROTECT, related_name="disputes")
    raised_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    raised_at = models.DateTimeField(default=timezone.now)
    grounds = models.TextField(max_length=5000)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+")
    due_on = models.DateField()
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True, help_text="Empty: it is open.")
    answer = models.TextField(max_length=5000, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)
    videos_held = models.BooleanField(default=False, help_text="Whether holds may still be in place for it.")

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["report"], condition=Q(outcome=""), name="one_open_dispute")]

    def __str__(self) -> str:
        return f"Dispute {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("reports:dispute", args=[self.pk])

    @property
    def is_overdue(self) -> bool:
        return not self.outcome and self.due_on < timezone.localdate()


class ReleasedClip(models.Model):
    """The only pictures that a vendor ever sees. They stay in the video store, and go when the video does."""

    scope = Scope(site="dispute__report__site", roles=OVERSEERS, vendor="dispute__report__vendor")

    number = models.CharField(max_length=20, unique=True, default=new_number)
    dispute = models.ForeignKey(Dispute, models.PROTECT, related_name="clips")
    procedure = models.ForeignKey(Procedure, models.PROTECT, related_name="+")
    event = models.ForeignKey(Event, models.PROTECT, related_name="+")
    released_by = models.TextField()
    released_at = models.DateTimeField(default=timezone.now)
    withdrawn = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["dispute", "event"], condition=Q(withdrawn=False), name="clip_released_once"
            )
        ]

    def __str__(self) -> str:
        return f"Clip {self.number}"
