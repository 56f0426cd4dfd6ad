from django.db import models
from django.urls import reverse
from django.utils import timezone

from surveillance.access.rules import OVERSEERS
from surveillance.access.scopes import Scope
from surveillance.analyses.models import DETECTOR_TASK, ActiveModel, Analysis
from surveillance.intake.models import Procedure


class ModelTask(models.TextChoices):
    DETECTOR = DETECTOR_TASK, "Detector"
    OBJECTIVE = "objective", "Objective quality"
    CLEANING = "cleaning", "Cleaning"
    EXPANSION = "expansion", "Expansion"
    CLEANSING = "cleansing", "Cleansing"


class RegisteredModel(models.Model):
    """A site's own detector or quality model. Registering it changes no measurement."""

    scope = Scope(site=None, roles=OVERSEERS)
    append_only = True

    name = models.CharField(max_length=200)
    task = models.CharField(max_length=20, choices=ModelTask)
    sha256 = models.CharField(max_length=64, unique=True)
    provenance = models.TextField(help_text="What it was trained and tested on.")
    files = models.JSONField(help_text="The name in storage of each file of its folder, in the order that is hashed.")
    scorer = models.JSONField(default=dict, blank=True, help_text="Of a quality model: what its own card says.")
    taught_on = models.JSONField(default=list, blank=True, help_text="Pseudonyms of the recordings in its training.")
    registered_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("instruments:model", args=[self.pk])

    @property
    def as_active(self) -> ActiveModel:
        return ActiveModel(task=self.task, sha256=self.sha256, files=self.files, scorer=self.scorer)


class Trial(models.Model):
    """A registered model beside the instrument in use, on a seeded sample of the site's own recordings."""

    scope = Scope(site=None, roles=OVERSEERS)

    model = models.ForeignKey(RegisteredModel, models.PROTECT, related_name="trials")
    current_key = models.CharField(max_length=64, help_text="Of the instrument in use when it began.")
    candidate_key = models.CharField(max_length=64, help_text="Of the instrument with the model in it.")
    seed = models.PositiveIntegerField()
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)
    result = models.JSONField(null=True, blank=True, help_text="Empty until it finishes.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Trial {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("instruments:trial", args=[self.pk])


class TrialCase(models.Model):
    """One procedure of a trial. What the model finds here is kept apart, and never counted."""

    scope = Scope(site="procedure__room__site", roles=OVERSEERS)
    audit_omit = ("attempts", "due_at")

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="cases")
    procedure = models.ForeignKey(Procedure, models.PROTECT, related_name="+")
    analysis = models.ForeignKey(Analysis, models.PROTECT, related_name="+")
    version = models.CharField(max_length=500, help_text="The name of the software version that it shows.")
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now, null=True, db_index=True, help_text="Empty once it is over.")
    cause = models.TextField(blank=True, help_text="Why it could not be compared.")
    figures = models.JSONField(null=True, blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Procedure {self.procedure_id} in trial {self.trial_id}"


class Activation(models.Model):
    """The signed decision to measure with a model from now on."""

    scope = Scope(site=None, roles=OVERSEERS)
    append_only = True

    task = models.CharField(max_length=20, choices=ModelTask)
    model = models.ForeignKey(
        RegisteredModel, models.PROTECT, null=True, blank=True, related_name="activations", help_text="Empty: built in."
    )
    trial = models.ForeignKey(Trial, models.PROTECT, null=True, blank=True, related_name="+")
    previous_key = models.CharField(max_length=64)
    key = models.CharField(max_length=64, help_text="Of the instrument that it put in use.")
    reason = models.CharField(max_length=1000)
    activated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Activation {self.pk}"
