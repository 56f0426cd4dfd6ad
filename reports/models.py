from django.db import models
from django.urls import reverse
from django.utils import timezone

from surveillance.access.scopes import Scope
from surveillance.analyses.models import Instrument, Span
from surveillance.drift.versions import Selection
from surveillance.intake.models import Procedure
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.stats.wording import HEADLINES


class Report(models.Model):
    """An issued report. It never changes. One over all sites is seen only by people who may see them all."""

    scope = Scope(site="site")
    named_by = ("reference__product", "compared__product", "site", "instrument")
    append_only = True

    number = models.CharField(max_length=20, unique=True, help_text="Random, so that it tells a reader of no others.")
    reference = models.ForeignKey(SoftwareVersion, models.PROTECT, related_name="reports_as_reference")
    compared = models.ForeignKey(SoftwareVersion, models.PROTECT, related_name="reports")
    span = models.CharField(max_length=10, choices=Span)
    site = models.ForeignKey(Site, models.PROTECT, null=True, blank=True, related_name="reports")
    instrument = models.ForeignKey(Instrument, models.PROTECT, null=True, blank=True, related_name="reports")
    first_procedure_at = models.DateTimeField(null=True, blank=True)
    last_procedure_at = models.DateTimeField(null=True, blank=True)
    verdict = models.CharField(max_length=20, choices=[(verdict.value, text) for verdict, text in HEADLINES.items()])
    summary = models.TextField()
    snapshot = models.BinaryField(help_text="The JSON that is embedded in the PDF.")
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
    def selection(self) -> Selection:
        return Selection(self.reference, self.compared, Span(self.span), self.site, self.instrument)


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
