"""A report, from its frozen draft to its issue and after."""

import hashlib
import json
from datetime import UTC

from django.db import models
from django.urls import reverse
from django.utils import timezone

from audit.models import Signature
from audit.signatures import signatures_of
from reports.content import Content
from reports.months import in_months
from surveillance.access.rules import OVERSEERS
from surveillance.access.scopes import Scope
from surveillance.analyses.models import Instrument, Span
from surveillance.drift.models import Upgrade
from surveillance.intake.models import Procedure
from surveillance.monitoring.models import Alert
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
