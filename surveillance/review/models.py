from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from surveillance.access.rules import OVERSEERS, Role
from surveillance.access.scopes import Scope
from surveillance.accounts.models import User
from surveillance.analyses.models import Analysis, Event, Instrument, Span
from surveillance.intake.models import Hold, Procedure
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.review.choices import Kind

REVIEWERS = frozenset({Role.REVIEWER})


class Stage(models.TextChoices):
    ANSWERING = "answering", "With the reviewers"
    CONSENSUS = "consensus", "In consensus"
    FINISHED = "finished"
    CANCELLED = "cancelled"


OPEN = (Stage.ANSWERING, Stage.CONSENSUS)


class Sample(models.Model):
    """Events or frames drawn at random for review. Its name says nothing of its versions: reviewers see it."""

    scope = Scope(site="site", roles=OVERSEERS)

    kind = models.CharField(max_length=10, choices=Kind)
    versions = models.ManyToManyField(SoftwareVersion, related_name="+")
    site = models.ForeignKey(Site, models.PROTECT, null=True, blank=True, related_name="+", help_text="Empty: all.")
    span = models.CharField(max_length=10, choices=Span)
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="+")
    since = models.DateField(null=True, blank=True)
    until = models.DateField(null=True, blank=True, help_text="The last day.")
    size = models.PositiveIntegerField(help_text="Asked for, of each version.")
    seed = models.PositiveIntegerField()
    drawn_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    drawn_at = models.DateTimeField(default=timezone.now)
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.ANSWERING)
    closed_at = models.DateTimeField(null=True, blank=True)
    left_out = models.ManyToManyField(
        Procedure, blank=True, related_name="+", help_text="Their video was erased or unreadable before the end."
    )
    draw_sha256 = models.CharField(max_length=64, blank=True)
    results_sha256 = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["-id"]
        verbose_name = "review sample"

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("review:sample", args=[self.pk])

    @property
    def is_open(self) -> bool:
        return self.stage in OPEN

    def items(self) -> models.QuerySet["Item"]:
        return Item.objects.filter(drawn__sample=self).exclude(drawn__procedure__in=self.left_out.all())


class Drawn(models.Model):
    """A procedure whose events or frames were in the draw. One with none drawn still adds its minutes."""

    append_only = True

    sample = models.ForeignKey(Sample, models.PROTECT, related_name="drawn")
    procedure = models.ForeignKey(Procedure, models.PROTECT, related_name="+")
    version = models.ForeignKey(SoftwareVersion, models.PROTECT, related_name="+")
    analysis = models.ForeignKey(Analysis, models.PROTECT, related_name="+")
    seconds = models.FloatField()
    flagged_chance = models.FloatField(help_text="That each of its events, or flagged frames, had of being drawn.")
    unflagged_chance = models.FloatField()
    hold = models.ForeignKey(Hold, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sample", "procedure"], name="drawn_once")]

    def __str__(self) -> str:
        return f"Procedure {self.procedure_id} in sample {self.sample_id}"


class Item(models.Model):
    """One event or frame. Reviewers know it by its random token alone: ids run in the order of procedures."""

    token = models.UUIDField(default=uuid4, unique=True)
    drawn = models.ForeignKey(Drawn, models.PROTECT, related_name="items")
    event = models.ForeignKey(Event, models.PROTECT, null=True, blank=True, related_name="+")
    frame = models.PositiveIntegerField()
    flagged = models.BooleanField()
    # Both are written once, as the sample finishes.
    originals = models.JSONField(default=list, help_text="Each reviewer's own answer.")
    result = models.CharField(max_length=30, blank=True)

    def __str__(self) -> str:
        return f"Item {self.token}"


class Assignment(models.Model):
    """One reviewer's part in a sample."""

    scope = Scope(site="sample__site", roles=REVIEWERS)

    sample = models.ForeignKey(Sample, models.PROTECT, related_name="assignments")
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="+")
    handed_in_at = models.DateTimeField(null=True, blank=True)
    agreed_at = models.DateTimeField(null=True, blank=True, help_text="To the consensus as it stands.")
    released_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        verbose_name = "review assignment"
        constraints = [models.UniqueConstraint(fields=["sample", "reviewer"], name="assigned_once")]

    def __str__(self) -> str:
        return f"{self.reviewer} in {self.sample}"

    @property
    def is_due(self) -> bool:
        """Whether the sample waits for this reviewer."""
        done = self.agreed_at if self.sample.stage == Stage.CONSENSUS else self.handed_in_at
        return self.sample.is_open and not (done or self.released_at)


class Answer(models.Model):
    """Every key that was pressed is kept. The latest stands, and an empty one takes the one before it back."""

    scope = Scope(site="assignment__sample__site", roles=frozenset())
    append_only = True
    # The trail holds the seal in their place, so it proves an answer without showing it.
    audit_omit = ("choice", "salt")

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="answers")
    item = models.ForeignKey(Item, models.PROTECT, related_name="answers")
    consensus = models.BooleanField()
    choice = models.CharField(max_length=30, blank=True)
    given_at = models.DateTimeField(default=timezone.now)
    salt = models.UUIDField(default=uuid4)
    seal = models.CharField(max_length=64)

    class Meta:
        ordering = ["id"]
        verbose_name = "review answer"

    def __str__(self) -> str:
        return f"Answer {self.pk}"


class Outcome(models.TextChoices):
    OPEN = "open", "Waiting for an officer"
    WITHDRAWN = "withdrawn", "Taken back by the reviewer"
    CONFIRMED = "confirmed", "A lesion"
    DISMISSED = "dismissed", "Not a lesion"


class Sighting(models.Model):
    """A reviewer's report of a real lesion in a procedure that was thought polyp-free."""

    scope = Scope(site="procedure__room__site", roles=OVERSEERS)

    sample = models.ForeignKey(Sample, models.PROTECT, related_name="sightings")
    procedure = models.ForeignKey(Procedure, models.PROTECT, related_name="+")
    reported_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    reported_at = models.DateTimeField(default=timezone.now)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.OPEN)
    reason = models.CharField(max_length=1000, blank=True)
    hold = models.ForeignKey(Hold, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["-id"]
        verbose_name = "lesion report"
        constraints = [
            models.UniqueConstraint(
                fields=["sample", "procedure"], condition=Q(outcome="open"), name="sighting_one_open"
            )
        ]

    def __str__(self) -> str:
        return f"Lesion report {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("review:sighting", args=[self.pk])
