from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from audit.signatures import digest
from surveillance.access.scopes import Scope
from surveillance.intake.models import Hold, Procedure
from surveillance.monitoring.models.streams import Stream
from surveillance.plans.models import Baseline, Member, Plan
from surveillance.registry.models import Site, SoftwareVersion, Unit


class Kind(models.TextChoices):
    RISE = "rise", "Rise in false positives"
    FALL = "fall", "Fall in false positives"
    DECLARED = "declared", "Over the declared rate"
    DEAD_OVERLAY = "dead_overlay", "Dead overlay"
    ZEROS = "zeros", "Improbable run of zeros"
    MARKERS = "markers", "Markers look different"
    NO_DATA = "no_data", "No data"
    QUALITY = "quality", "Worse image quality"


class AlertState(models.TextChoices):
    OPEN = "open"
    INVESTIGATING = "investigating"
    CLOSED = "closed"


class Outcome(models.TextChoices):
    DEVICE = "device", "The device changed"
    USE = "use", "Explained by patients, preparation or technique"
    RECORDING = "recording", "A fault of recording or of the records"
    CHANCE = "chance", "No change confirmed"


class Alert(models.Model):
    """One shift, however many streams show it. Only a person's signature closes it, and nothing removes it."""

    scope = Scope(site="site")
    audit_omit = ("summary", "began_at", "evidence", "chart", "duty", "due_at")

    site = models.ForeignKey(Site, models.PROTECT, related_name="alerts")
    kind = models.CharField(max_length=15, choices=Kind)
    version = models.ForeignKey(SoftwareVersion, models.PROTECT, related_name="alerts")
    plan = models.ForeignKey(Plan, models.PROTECT, related_name="alerts")
    baseline = models.ForeignKey(Baseline, models.PROTECT, null=True, blank=True, related_name="alerts")
    title = models.CharField(max_length=700)
    raised_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=15, choices=AlertState, default=AlertState.OPEN, db_index=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="alerts")
    flagged = models.BooleanField(default=False, help_text="The records behind it have changed since it was raised.")
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    closing_reason = models.TextField(blank=True, max_length=5000)
    closed_at = models.DateTimeField(null=True, blank=True)
    # These follow the records while it is open. Its signature then fixes them.
    summary = models.TextField()
    began_at = models.DateTimeField(help_text="When the change probably began.")
    evidence = models.JSONField(default=dict, blank=True, help_text="For a shift: n, ratio, ratio_ci and quality.")
    chart = models.JSONField(default=dict, blank=True)
    duty = models.CharField(max_length=100, blank=True, help_text="What is due next.")
    due_at = models.DateTimeField(null=True, blank=True, db_index=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(state="closed", closed_at__isnull=False) | (~Q(state="closed") & Q(closed_at=None)),
                name="alert_closed_when_dated",
            )
        ]

    def __str__(self) -> str:
        return f"Alert {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("monitoring:alert", args=[self.pk])

    @property
    def overdue(self) -> bool:
        return self.due_at is not None and self.due_at < timezone.now()

    @property
    def signed_content(self) -> dict[str, Any]:
        cited = ("pk", "kind", "title", "plan_id", "baseline_id", "summary", "began_at", "evidence", "chart")
        content = {name: getattr(self, name) for name in (*cited, "owner_id", "outcome", "closing_reason")}
        return content | {"procedures": {member.procedure_id: member.grounds for member in self.members.all()}}

    @property
    def sha256(self) -> str:
        """Of what a signer is shown. It follows the records while the alert is open."""
        shown = {
            name: value for name, value in self.signed_content.items() if name not in ("outcome", "closing_reason")
        }
        return digest(shown | {"alarms": list(self.alarms.values_list("pk", flat=True))})


class Alarm(models.Model):
    """One check's finding on a unit or, where `unit` is empty, on a version across the site."""

    scope = Scope(site="alert__site")

    alert = models.ForeignKey(Alert, models.PROTECT, related_name="alarms")
    kind = models.CharField(max_length=15, choices=Kind)
    unit = models.ForeignKey(Unit, models.PROTECT, null=True, blank=True, related_name="alarms")
    version = models.ForeignKey(SoftwareVersion, models.PROTECT, related_name="alarms")
    stream = models.ForeignKey(Stream, models.PROTECT, null=True, blank=True, related_name="alarms")
    plan = models.ForeignKey(Plan, models.PROTECT, related_name="+")
    baseline = models.ForeignKey(Baseline, models.PROTECT, null=True, blank=True, related_name="+")
    procedure = models.ForeignKey(Procedure, models.PROTECT, null=True, blank=True, related_name="+")
    at = models.DateTimeField(help_text="When the procedure that set it off started.")
    began_at = models.DateTimeField()
    finding = models.TextField(help_text="As it stood then.")
    definition = models.CharField(max_length=200, blank=True, help_text="The declared rate that it was held against.")
    restart_after = models.DateTimeField(
        null=True, blank=True, help_text="Set on closing: the check starts afresh with the procedures after this."
    )

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["alert", "kind", "unit"], name="alarm_once_for_a_unit"),
            models.UniqueConstraint(
                fields=["alert", "kind", "version"], condition=Q(unit=None), name="alarm_once_for_a_version"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.unit or self.version}"


class AlertProcedure(Member):
    alert = models.ForeignKey(Alert, models.PROTECT, related_name="members")
    hold = models.ForeignKey(Hold, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["alert", "procedure"], name="alert_procedure_unique")]

    def __str__(self) -> str:
        return f"Procedure {self.procedure_id} in alert {self.alert_id}"


class Note(models.Model):
    """A person's, or the monitors' own: of a change in the records, or an escalation."""

    scope = Scope(site="alert__site")
    append_only = True

    alert = models.ForeignKey(Alert, models.PROTECT, related_name="notes")
    author = models.TextField()
    written_at = models.DateTimeField(default=timezone.now)
    text = models.TextField(max_length=5000)
    key = models.CharField(max_length=200, blank=True, help_text="Keeps the monitors from saying a thing twice.")
    flag = models.BooleanField(default=False, help_text="It tells of a change in the records behind the alert.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["alert", "key"], condition=~Q(key=""), name="note_unique_key")]

    def __str__(self) -> str:
        return f"Note on alert {self.alert_id}"


class Action(models.Model):
    """A corrective action, and the later check of whether it worked."""

    scope = Scope(site="alert__site")

    alert = models.ForeignKey(Alert, models.PROTECT, related_name="actions")
    description = models.TextField("what will be done", max_length=2000)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    due_on = models.DateField("done by")
    criterion = models.TextField(
        "how its effect will be judged", max_length=2000, help_text="Such as “No new alarm in 25 procedures”."
    )
    check_on = models.DateField("effect checked by")
    done_at = models.DateTimeField(null=True, blank=True)
    result = models.TextField("what was done", blank=True, max_length=2000)
    checked_at = models.DateTimeField(null=True, blank=True)
    effective = models.BooleanField(null=True, blank=True)
    check_result = models.TextField("what the check showed", blank=True, max_length=2000)

    class Meta:
        verbose_name = "corrective action"
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Corrective action {self.pk} of alert {self.alert_id}"


class Deadline(models.TextChoices):
    DAYS_15 = "15_days", "15 days (EU serious incident)"
    DAYS_10 = "10_days", "10 days (EU death or unanticipated serious deterioration)"
    DAYS_2 = "2_days", "2 days (EU serious threat to public health)"
    WORK_DAYS_10 = "10_work_days", "10 work days (US user facility)"
    DAYS_30 = "30_days", "30 days (US manufacturer)"
    WORK_DAYS_5 = "5_work_days", "5 work days (US manufacturer, remedial action)"


class Decision(models.Model):
    """A person's decision on whether an alert is reportable. The latest holds, and the earlier ones are kept."""

    scope = Scope(site="alert__site")
    append_only = True

    alert = models.ForeignKey(Alert, models.PROTECT, related_name="decisions")
    reportable = models.BooleanField()
    rationale = models.TextField("reasons", max_length=5000, help_text="Kept also for a decision not to report.")
    aware_on = models.DateField("aware since", help_text="A deadline runs from the day after.")
    deadline = models.CharField(
        max_length=15, choices=Deadline, blank=True, help_text="If it is reportable. Work days skip weekends only."
    )
    due_on = models.DateField(null=True, blank=True)
    reported_on = models.DateField(null=True, blank=True, help_text="Once the report has gone.")
    reference = models.CharField(max_length=200, blank=True, help_text="The authority's or your own, for the report.")
    decided_by = models.TextField()
    decided_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "reportability decision"
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{'Reportable' if self.reportable else 'Not reportable'}: alert {self.alert_id}"
