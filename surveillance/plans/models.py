from functools import cached_property
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from surveillance.access.scopes import Scope
from surveillance.analyses.models import Instrument, Span
from surveillance.intake.models import Procedure
from surveillance.registry.models import Site, SoftwareVersion, Unit
from surveillance.stats.comparison import DEFAULT_METHOD, Method
from surveillance.stats.cusum import Reference
from surveillance.stats.level import Level
from surveillance.stats.limits import Allowance

# Each procedure is looked at for a rise and a fall of its unit, the same of its version, worse images and zeros.
CHECKS = 6


def between(least: float, most: float) -> list[Any]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class Plan(models.Model):
    """How a site watches its detectors. It exists only once signed, and a change is a new plan."""

    scope = Scope(site="site")
    append_only = True
    named_by = ("site",)
    SETTINGS = (
        "span",
        "false_alarms_a_year",
        "units",
        "procedures_a_year",
        "baseline_procedures",
        "baseline_endoscopists",
        "no_data_days",
        "upgrade_procedures",
        "margin",
        "alpha",
        "respond_days",
        "decide_days",
        "close_days",
    )

    site = models.ForeignKey(Site, models.PROTECT, related_name="plans")
    number = models.PositiveIntegerField()
    signed_at = models.DateTimeField(default=timezone.now)
    reason = models.TextField(blank=True, max_length=2000, help_text="Why these settings, or why they change.")
    span = models.CharField(
        "span measured",
        max_length=10,
        choices=Span,
        default=Span.WHOLE,
        help_text="Every recording has a whole examination. The withdrawal needs its start marked or imported.",
    )
    false_alarms_a_year = models.FloatField(
        "false alarms a year, for the site",
        default=1,
        validators=between(0.1, 24),
        help_text="One a year is rare enough for every alert to be taken seriously. More buys quicker alarms.",
    )
    units = models.PositiveIntegerField(
        "units that share this budget",
        default=1,
        validators=between(1, 2000),
        help_text="Each unit adds chances of a false alarm, so each gets a part of the budget.",
    )
    procedures_a_year = models.PositiveIntegerField(
        "polyp-free procedures a year, for each unit",
        default=500,
        validators=between(20, 20_000),
        help_text="It turns the yearly budget into limits. Later procedures never move them.",
    )
    baseline_procedures = models.PositiveIntegerField(
        "procedures in a baseline",
        default=50,
        validators=between(10, 500),
        help_text="Fifty fix a usual rate to within about 15%. Fewer start the watch sooner, with wider limits.",
    )
    baseline_endoscopists = models.PositiveIntegerField(
        "least endoscopists in a baseline",
        default=3,
        validators=between(1, 20),
        help_text="Endoscopists differ, so one alone is no norm for the rest. Choose 1 if they are not recorded.",
    )
    no_data_days = models.PositiveIntegerField(
        "days without data before an alert",
        default=14,
        validators=between(1, 365),
        help_text="Two weeks outlast a holiday, and still show a recorder that has stopped.",
    )
    upgrade_procedures = models.PositiveIntegerField(
        "procedures a side that decide an upgrade",
        default=25,
        validators=between(5, 2000),
        help_text="At a usual spread, 25 show a rise by half. The size is fixed, since looking daily finds flukes.",
    )
    margin = models.FloatField(
        "largest ratio that counts as no worse",
        default=DEFAULT_METHOD.margin,
        validators=between(1.01, 5),
        help_text="A quarter more false positives is less than the usual gap between two procedures.",
    )
    alpha = models.FloatField(
        "significance level of comparisons",
        default=DEFAULT_METHOD.alpha,
        validators=between(0.001, 0.2),
        help_text="The customary 0.05, two-sided.",
    )
    respond_days = models.PositiveIntegerField(
        "days to take up an alert",
        default=3,
        validators=between(1, 90),
        help_text="Three cover a weekend. An overdue alert goes to the administrators too.",
    )
    decide_days = models.PositiveIntegerField(
        "days to decide on reportability",
        default=10,
        validators=between(1, 90),
        help_text="Ten leave time within the usual 15 days for reporting. Some events allow only two.",
    )
    close_days = models.PositiveIntegerField(
        "days to close an alert",
        default=30,
        validators=between(1, 365),
        help_text="A month leaves time for the vendor's answer.",
    )
    outlook = models.JSONField(default=dict, blank=True, help_text="What the settings buy, as the signer was told.")

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["site", "number"], name="plan_unique_number")]

    def __str__(self) -> str:
        return f"Plan {self.number} of {self.site}"

    def get_absolute_url(self) -> str:
        return reverse("plans:plan", args=[self.pk])

    @property
    def method(self) -> Method:
        return Method(alpha=self.alpha, margin=self.margin)

    @property
    def unit_allowance(self) -> Allowance:
        """The site's yearly budget, shared equally among its units and the checks on each."""
        return Allowance(self.false_alarms_a_year / CHECKS / self.units, self.procedures_a_year)

    @property
    def version_allowance(self) -> Allowance:
        """The site's versions share its procedures, and so share one allowance."""
        return Allowance(self.false_alarms_a_year / CHECKS, self.procedures_a_year * self.units)

    @property
    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.SETTINGS}

    @property
    def signed_content(self) -> dict[str, Any]:
        numbers = {name: float(value) for name, value in self.settings.items() if name != "span"}
        return numbers | {name: getattr(self, name) for name in ("site_id", "number", "reason", "span", "outlook")}

    def terms(self) -> list[tuple[str, str]]:
        """Each setting's label and value. They hold no serial number and no free text."""
        return [(label, value) for label, value, _ in self.explained_terms()]

    def explained_terms(self) -> list[tuple[str, str, str]]:
        """Each setting's label and value, and the reason for its default."""
        fields = {field.name: field for field in self._meta.concrete_fields}
        return [
            (
                str(fields[name].verbose_name).capitalize(),
                self.get_span_display().capitalize() if name == "span" else f"{value:,g}",
                str(fields[name].help_text),
            )
            for name, value in self.settings.items()
        ]


class Baseline(models.Model):
    """A unit's usual rate at a site. It holds for what follows its last procedure, until another is signed."""

    scope = Scope(site="site")
    append_only = True
    named_by = ("site", "unit__product")

    site = models.ForeignKey(Site, models.PROTECT, related_name="baselines")
    unit = models.ForeignKey(Unit, models.PROTECT, related_name="baselines")
    number = models.PositiveIntegerField()
    plan = models.ForeignKey(Plan, models.PROTECT, related_name="baselines")
    version = models.ForeignKey(SoftwareVersion, models.PROTECT, related_name="baselines")
    span = models.CharField(max_length=10, choices=Span)
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="baselines")
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()
    endoscopists = models.PositiveIntegerField()
    fit = models.JSONField(help_text="procedures, rate (a share of frames), dispersion, typical_frames and zeros.")
    laney = models.JSONField(help_text="centre and sigma_z of the Laney chart.")
    scorer = models.CharField(max_length=64, blank=True, help_text="The quality scorer's key. Empty: not scored.")
    quality = models.JSONField(default=dict, blank=True, help_text="procedures, mean and sd of the quality score.")
    reason = models.TextField(blank=True, max_length=2000)
    signed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["site", "unit", "number"], name="baseline_unique_number")]

    def __str__(self) -> str:
        return f"Baseline {self.number} of {self.unit}"

    def get_absolute_url(self) -> str:
        return reverse("plans:baseline", args=[self.pk])

    @cached_property
    def reference(self) -> Reference:
        return Reference(**self.fit)

    @cached_property
    def level(self) -> Level:
        return Level(**self.quality)

    @property
    def fpd_percent(self) -> float:
        return 100 * self.reference.rate

    def content(self, grounds: dict[int, Any]) -> dict[str, Any]:
        """What is signed, given the grounds of each of its procedures."""
        names = ("site_id", "unit_id", "number", "plan_id", "version_id", "span", "instrument_id", "first_at")
        names_of_figures = ("last_at", "endoscopists", "fit", "laney", "scorer", "quality")
        return {name: getattr(self, name) for name in (*names, *names_of_figures)} | {"procedures": grounds}

    @property
    def signed_content(self) -> dict[str, Any]:
        return self.content({member.procedure_id: member.grounds for member in self.members.all()})


class Member(models.Model):
    """A procedure as it stood when something was built on it, so that a later change to it shows."""

    procedure = models.ForeignKey(Procedure, models.PROTECT, related_name="+")
    span = models.CharField(max_length=10, choices=Span)
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="+")
    grounds = models.JSONField()

    class Meta:
        abstract = True


class BaselineProcedure(Member):
    append_only = True

    baseline = models.ForeignKey(Baseline, models.PROTECT, related_name="members")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Procedure {self.procedure_id} in baseline {self.baseline_id}"


class BaselineFlag(models.Model):
    """The records no longer give what a baseline was signed on. It stays in force until a new one is signed."""

    scope = Scope(site="baseline__site")
    append_only = True

    baseline = models.ForeignKey(Baseline, models.PROTECT, related_name="flags")
    procedure = models.ForeignKey(Procedure, models.PROTECT, related_name="+")
    cause = models.TextField()
    raised_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["baseline", "procedure"], name="baseline_flag_unique")]

    def __str__(self) -> str:
        return f"Flag on {self.baseline}"
