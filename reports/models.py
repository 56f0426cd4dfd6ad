import hashlib
import json
from datetime import UTC

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce
from django.urls import reverse
from django.utils import timezone

from audit.models import Signature
from audit.signatures import signatures_of
from reports.content import Content, new_number
from reports.months import in_months
from surveillance.access.rules import OVERSEERS
from surveillance.access.scopes import Scope
from surveillance.analyses.models import Event, Instrument, Span
from surveillance.drift.models import Upgrade
from surveillance.intake.models import Procedure
from surveillance.monitoring.models import Alert
from surveillance.outbox.models import Mail
from surveillance.registry.models import Product, Site, SoftwareVersion, Vendor
from surveillance.stats.wording import HEADLINES


class Kind(models.TextChoices):
    PERIODIC = "periodic", "Periodic report"
    COMPARISON = "comparison", "Comparison of versions"
    UPGRADE = "upgrade", "Upgrade report"
    TREND = "trend", "Trend report"


class Paper(models.TextChoices):
    A4 = "A4", "A4"
    LETTER = "Letter", "US Letter"


class Signers(models.IntegerChoices):
    ONE = 1, "One officer"
    TWO = 2, "Two officers"


class Frozen(models.Model):
    """What a draft and the report issued from it share. One over all sites is seen only by those who see them all."""

    named_by = ("product", "reference__product", "compared__product", "site", "instrument", "vendor")

    number = models.CharField(max_length=20, unique=True, help_text="Random, so that it tells a reader of no others.")
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.COMPARISON)
    product = models.ForeignKey(Product, models.PROTECT, null=True, blank=True, related_name="%(class)ss")
    reference = models.ForeignKey(
        SoftwareVersion, models.PROTECT, null=True, blank=True, related_name="%(class)ss_as_reference"
    )
    compared = models.ForeignKey(SoftwareVersion, models.PROTECT, null=True, blank=True, related_name="%(class)ss")
    upgrade = models.ForeignKey(Upgrade, models.PROTECT, null=True, blank=True, related_name="%(class)ss")
    alert = models.ForeignKey(Alert, models.PROTECT, null=True, blank=True, related_name="%(class)ss")
    span = models.CharField(max_length=10, choices=Span)
    site = models.ForeignKey(Site, models.PROTECT, null=True, blank=True, related_name="%(class)ss")
    instrument = models.ForeignKey(Instrument, models.PROTECT, null=True, blank=True, related_name="%(class)ss")
    first_month = models.DateField(null=True, blank=True, help_text="Its first day.")
    last_month = models.DateField(null=True, blank=True, help_text="Its first day.")
    since = models.DateTimeField(null=True, blank=True, help_text="When a periodic report's first month began.")
    until = models.DateTimeField(null=True, blank=True, help_text="When its last month ended.")
    first_procedure_at = models.DateTimeField(null=True, blank=True)
    last_procedure_at = models.DateTimeField(null=True, blank=True)
    vendor = models.ForeignKey(
        Vendor, models.PROTECT, null=True, blank=True, related_name="%(class)ss", help_text="Empty: it is internal."
    )
    verdict = models.CharField(
        max_length=20, choices=[(verdict.value, text) for verdict, text in HEADLINES.items()], blank=True
    )
    summary = models.TextField()
    correction = models.TextField(blank=True, help_text="Why it supersedes an earlier report.")
    snapshot = models.BinaryField(help_text="The JSON that is embedded in the PDF.")

    class Meta:
        abstract = True

    @property
    def subject(self) -> str:
        return f"{self.compared} against {self.reference}" if self.reference else str(self.compared or self.product)

    @property
    def period(self) -> str:
        """In months, because a day can identify a patient."""
        procedures = (end.astimezone(UTC) for end in (self.first_procedure_at, self.last_procedure_at) if end)
        return in_months(*((self.first_month, self.last_month) if self.first_month else procedures))

    @property
    def content(self) -> Content | None:
        """None for a report whose snapshot holds its counts alone."""
        # Parsed alone, since the counts beside it can run to megabytes. No JSON string holds a bare quote.
        _, found, rest = bytes(self.snapshot).partition(b'"content": ')
        return Content.from_json(json.JSONDecoder().raw_decode(rest.decode())[0]) if found else None


class DraftState(models.TextChoices):
    UNSIGNED = "unsigned", "Awaiting signature"
    SIGNED = "signed", "Signed, awaiting its seal"
    ISSUED = "issued"
    DISCARDED = "discarded"


class Draft(Frozen):
    """A report before its issue. Its snapshot never changes: to say something else, draft again."""

    scope = Scope(site="site", roles=OVERSEERS)
    audit_omit = ("problem",)

    sha256 = models.CharField(max_length=64, help_text="Of the snapshot. A signature binds it.")
    counted = models.BinaryField(help_text="JSON: each procedure's id, its version's id and its counts.")
    supersedes = models.ForeignKey("Report", models.PROTECT, null=True, blank=True, related_name="corrections")
    conclusion = models.TextField(blank=True)
    paper = models.CharField(max_length=10, choices=Paper, default=Paper.A4)
    signers = models.PositiveSmallIntegerField(choices=Signers, default=Signers.ONE)
    state = models.CharField(max_length=10, choices=DraftState, default=DraftState.UNSIGNED, db_index=True)
    problem = models.TextField(blank=True, help_text="Why the last attempt to seal it failed.")
    drafted_at = models.DateTimeField(default=timezone.now)
    drafted_by = models.TextField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Draft {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("reports:draft", args=[self.pk])

    @property
    def is_intact(self) -> bool:
        return hashlib.sha256(self.snapshot).hexdigest() == self.sha256


class Report(Frozen):
    """An issued report. It never changes."""

    scope = Scope(site="site", vendor="vendor")
    append_only = True

    draft = models.OneToOneField(
        Draft, models.PROTECT, null=True, blank=True, related_name="report", help_text="Empty: nobody signed it."
    )
    supersedes = models.OneToOneField("self", models.PROTECT, null=True, blank=True, related_name="superseded_by")
    pdf_sha256 = models.CharField(max_length=64)
    certificate = models.TextField(help_text="Of the seal, in PEM form.")
    issued_at = models.DateTimeField(default=timezone.now)
    issued_by = models.TextField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Report {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("reports:report", args=[self.pk])

    @property
    def signatures(self) -> models.QuerySet[Signature]:
        """Its draft's."""
        return signatures_of(Draft, [self.draft_id] if self.draft_id else [])

    @property
    def successor(self) -> "Report | None":
        return getattr(self, "superseded_by", None)


class CountedProcedure(models.Model):
    """How a report counted a procedure. The report itself names none."""

    append_only = True

    report = models.ForeignKey(Report, models.PROTECT, related_name="counted")
    procedure = models.ForeignKey(Procedure, models.PROTECT, related_name="counted_in")
    version = models.ForeignKey(SoftwareVersion, models.PROTECT, related_name="+")
    counts = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["report", "procedure"], name="counted_once_in_a_report")]

    def __str__(self) -> str:
        return f"Procedure {self.procedure_id} in report {self.report_id}"


class Flag(models.Model):
    """The records behind a report have changed since its issue."""

    scope = Scope(site="report__site")
    append_only = True

    report = models.ForeignKey(Report, models.PROTECT, related_name="flags")
    raised_at = models.DateTimeField(default=timezone.now)
    cause = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Flag on report {self.report.number}"


class Schedule(models.Model):
    """Drafts a product's periodic report after each period. It signs nothing."""

    class Every(models.IntegerChoices):
        MONTH = 1, "Month"
        QUARTER = 3, "Quarter"
        HALF_YEAR = 6, "Half-year"
        YEAR = 12, "Year"

    scope = Scope(site="site", roles=OVERSEERS)
    named_by = ("product", "site")

    product = models.ForeignKey(Product, models.PROTECT, related_name="report_schedules")
    site = models.ForeignKey(Site, models.PROTECT, null=True, blank=True, related_name="report_schedules")
    months = models.PositiveSmallIntegerField("every", choices=Every, default=Every.QUARTER)
    next_month = models.DateField("first month of the next report")
    paper = models.CharField(max_length=10, choices=Paper, default=Paper.A4)
    signers = models.PositiveSmallIntegerField("signed by", choices=Signers, default=Signers.ONE)
    paused = models.BooleanField(default=False)
    problem = models.TextField(blank=True, help_text="Why the last attempt to draft it failed.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                "product",
                Coalesce("site", 0, output_field=models.BigIntegerField()),
                "months",
                name="schedule_unique",
            )
        ]

    def __str__(self) -> str:
        return f"{self.product}, {self.site or 'all sites'}, every {self.get_months_display().lower()}"

    def get_absolute_url(self) -> str:
        return reverse("reports:schedule", args=[self.pk])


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
