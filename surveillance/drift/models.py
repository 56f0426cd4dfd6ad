from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone

from surveillance.access.scopes import Scope
from surveillance.analyses.models import Instrument, Span
from surveillance.intake.models import Procedure
from surveillance.plans.models import Plan
from surveillance.registry.models import Deployment, Site, SoftwareVersion
from surveillance.stats.comparison import Method, Verdict
from surveillance.stats.wording import HEADLINES

VERDICTS = [(verdict.value, HEADLINES[verdict]) for verdict in Verdict]


class Upgrade(models.Model):
    """Units of one site going from one version to another. Its terms are fixed when it opens, before any result."""

    scope = Scope(site="site")
    named_by = ("site", "previous__product", "version__product")
    audit_omit = ("stale", "procedures_before", "procedures_after", "waiting_for", "sample_until", "sampled")

    site = models.ForeignKey(Site, models.PROTECT, related_name="upgrades")
    previous = models.ForeignKey(SoftwareVersion, models.PROTECT, related_name="upgrades_from")
    version = models.ForeignKey(SoftwareVersion, models.PROTECT, related_name="upgrades_to")
    deployments = models.ManyToManyField(Deployment, related_name="upgrades", help_text="Each unit's first on it.")
    at = models.DateTimeField(help_text="When its first unit changed.")
    withdrawn = models.BooleanField(default=False, help_text="The deployments were corrected: it did not happen.")
    plan = models.ForeignKey(Plan, models.PROTECT, null=True, blank=True, help_text="Empty: the default terms.")
    sample_size = models.PositiveIntegerField(help_text="Procedures a side.")
    span = models.CharField(max_length=10, choices=Span)
    alpha = models.FloatField()
    margin = models.FloatField()
    correction = models.TextField(blank=True, help_text="How the records now differ from those that decided it.")
    stale = models.BooleanField(default=True, db_index=True, help_text="Its records changed since the last look.")
    procedures_before = models.PositiveIntegerField(default=0)
    procedures_after = models.PositiveIntegerField(default=0)
    waiting_for = models.TextField(blank=True)
    sample_until = models.DateTimeField(null=True, blank=True, help_text="No later procedure can enter its sample.")
    sampled = models.ManyToManyField(Procedure, related_name="upgrades")

    class Meta:
        ordering = ["-at", "-id"]

    def __str__(self) -> str:
        return f"{self.previous} to {self.version.name} at {self.site}"

    def get_absolute_url(self) -> str:
        return reverse("drift:upgrade", args=[self.pk])

    @property
    def method(self) -> Method:
        return Method(alpha=self.alpha, margin=self.margin)

    @cached_property
    def decision(self) -> "Decision | None":
        """The one in force."""
        return next(iter(self.decisions.all()), None)


class Decision(models.Model):
    """The one look at an upgrade's sample. Only an officer's signature puts another in its place."""

    scope = Scope(site="upgrade__site")
    append_only = True

    upgrade = models.ForeignKey(Upgrade, models.PROTECT, related_name="decisions")
    number = models.PositiveSmallIntegerField(default=1)
    decided_at = models.DateTimeField(default=timezone.now)
    reason = models.TextField(blank=True, help_text="Why it supersedes the one before.")
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="+")
    sample = models.BinaryField(help_text="`samples.Sample.to_bytes()`.")
    verdict = models.CharField(max_length=20, choices=VERDICTS)
    summary = models.TextField()
    ratio = models.FloatField(null=True, blank=True)
    p_value = models.FloatField(null=True, blank=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["upgrade", "number"], name="decision_once")]

    def __str__(self) -> str:
        return f"Decision {self.number} of upgrade {self.upgrade_id}"
