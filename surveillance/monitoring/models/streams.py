"""The monitors' working state. All of it follows from the signed records and the counts, so the trail leaves it out."""

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from surveillance.access.scopes import Scope
from surveillance.analyses.models import Instrument, Span, Tally
from surveillance.intake.models import Procedure
from surveillance.plans.models import Baseline, Plan
from surveillance.registry.models import Site, SoftwareVersion, Unit


class StreamKind(models.TextChoices):
    UNIT = "unit", "A unit's false positives"
    VERSION = "version", "A version's false positives, across units"
    QUALITY = "quality", "A unit's image quality"


class Stream(models.Model):
    """One site's procedures of a unit or a version, in time order. Another instrument or span is another stream."""

    scope = Scope(site="site")
    named_by = ("site", "unit__product", "version__product", "instrument")

    site = models.ForeignKey(Site, models.CASCADE, related_name="streams")
    kind = models.CharField(max_length=10, choices=StreamKind)
    unit = models.ForeignKey(Unit, models.CASCADE, null=True, blank=True, related_name="streams")
    version = models.ForeignKey(SoftwareVersion, models.CASCADE, null=True, blank=True, related_name="streams")
    span = models.CharField(max_length=10, choices=Span)
    instrument = models.ForeignKey(Instrument, models.CASCADE, related_name="streams")
    scorer = models.CharField(max_length=64, blank=True, help_text="The scorer's key, for image quality.")
    declared = models.JSONField(default=dict, blank=True, help_text="For a version: its check against a declared rate.")

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["site", "kind", subject, "span", "instrument", "scorer"], name=f"stream_unique_for_{subject}"
            )
            for subject in ("unit", "version")
        ] + [models.CheckConstraint(condition=Q(unit=None) ^ Q(version=None), name="stream_has_one_subject")]

    def __str__(self) -> str:
        what = "Image quality" if self.kind == StreamKind.QUALITY else "False positives"
        return f"{what} of {self.unit or self.version}"

    def get_absolute_url(self) -> str:
        return reverse("monitoring:stream", args=[self.pk])


class Limit(models.Model):
    """The limits on a stream's sums under one plan and baseline. They take a simulation to find, so they are kept."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="limits")
    plan = models.ForeignKey(Plan, models.CASCADE, related_name="+")
    key = models.CharField(max_length=20, help_text="The baseline's id; empty for a version, which has one a unit.")
    baselines = models.JSONField(help_text="The ids of those that it was found for.")
    rise = models.FloatField()
    fall = models.FloatField()
    to_notice_doubling = models.FloatField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stream", "plan", "key"], name="limit_unique")]

    def __str__(self) -> str:
        return f"Limits of stream {self.stream_id}"


class Point(models.Model):
    scope = Scope(site="stream__site")

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="points", db_index=False)
    procedure = models.ForeignKey(Procedure, models.CASCADE, related_name="points")
    at = models.DateTimeField(help_text="When the procedure started.")
    baseline = models.ForeignKey(Baseline, models.CASCADE, related_name="+", db_index=False)
    limit = models.ForeignKey(Limit, models.CASCADE, related_name="points", db_index=False)
    frames = models.PositiveIntegerField()
    value = models.FloatField(help_text="FPD in percent, or the quality score.")
    rise = models.FloatField(help_text="The sum of evidence for a rise, up to and including this procedure.")
    fall = models.FloatField()

    class Meta:
        ordering = ["at", "procedure_id"]
        indexes = [models.Index(fields=["stream", "at", "procedure"], name="point_in_order")]
        constraints = [models.UniqueConstraint(fields=["stream", "procedure"], name="point_unique")]

    def __str__(self) -> str:
        return f"Procedure {self.procedure_id} in stream {self.stream_id}"


class Stage(models.TextChoices):
    COLLECTING = "collecting", "No baseline yet"
    READY = "ready", "Baseline to sign"
    PAUSED = "paused", "Paused"
    WAITING = "waiting", "Awaiting new data"
    WATCHED = "watched", "Watched"


class Watch(models.Model):
    """How far the watching of a unit at a site has come, kept ready for the dashboard."""

    scope = Scope(site="site")

    site = models.ForeignKey(Site, models.CASCADE, related_name="watches")
    unit = models.ForeignKey(Unit, models.CASCADE, related_name="watches")
    stage = models.CharField(max_length=12, choices=Stage)
    detail = models.TextField(blank=True)
    baseline = models.ForeignKey(Baseline, models.CASCADE, null=True, blank=True, related_name="+")
    last_at = models.DateTimeField(null=True, blank=True, help_text="Of its latest procedure that counts.")
    quiet_since = models.DateTimeField(help_text="That, or its entry into service if later.")
    no_data_at = models.DateTimeField(help_text="From when its silence is too long.")
    trend = models.JSONField(default=list, help_text="The FPD of its latest procedures, over its baseline's.")

    class Meta:
        verbose_name_plural = "watches"
        constraints = [models.UniqueConstraint(fields=["site", "unit"], name="watch_unique")]

    def __str__(self) -> str:
        return f"Watch on unit {self.unit_id}"

    def get_absolute_url(self) -> str:
        return reverse("monitoring:unit", args=[self.site_id, self.unit_id])


class Pending(models.Model):
    """A change that the monitors have yet to follow: of a procedure, or of a unit's standing at a site.

    It commits with the change and goes only once that is followed, so nothing is lost with a worker or a message.
    """

    procedure = models.ForeignKey(Procedure, models.CASCADE, null=True, blank=True, related_name="+")
    site = models.ForeignKey(Site, models.CASCADE, null=True, blank=True, related_name="+")
    unit = models.ForeignKey(Unit, models.CASCADE, null=True, blank=True, related_name="+")
    noted_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Pending change {self.pk}"


class Revision(models.Model):
    """Goes up with every write to a site's monitors, so that a worker can tell when another has overtaken it."""

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="+")
    number = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Revision {self.number}"


class LongEventCount(models.Model):
    """A tally counted again under a vendor's definition that leaves out short events."""

    tally = models.ForeignKey(Tally, models.CASCADE, related_name="long_event_counts")
    shortest_s = models.FloatField()
    events = models.PositiveIntegerField()
    flagged_frames = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tally", "shortest_s"], name="long_event_count_unique")]

    def __str__(self) -> str:
        return f"Events of {self.shortest_s:g} s in tally {self.tally_id}"
