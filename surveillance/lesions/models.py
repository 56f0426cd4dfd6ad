import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db import models
from django.urls import reverse

from surveillance.access.scopes import Scope
from surveillance.analyses.models import Analysis, Instrument
from surveillance.analyses.timeline import clock
from surveillance.intake.models import Procedure


class Outline(NamedTuple):
    frame: int
    """On the video's timeline."""
    expert: str
    """A pseudonym."""
    points: list[list[float]]
    """In the file's displayed pixels."""


class Lesion(models.Model):
    """When one lesion is in view in a procedure, and where, on the frames that experts outlined."""

    scope = Scope(site="procedure__room__site")

    procedure = models.ForeignKey(Procedure, models.PROTECT, related_name="lesions")
    number = models.PositiveSmallIntegerField()
    intervals = models.JSONField(default=list, help_text="Starts and ends, in seconds from the procedure's start.")
    # As bytes, so that the trail keeps a hash and not thousands of points.
    packed_outlines = models.BinaryField(default=b"[]")

    class Meta:
        ordering = ["-procedure_id", "number"]
        constraints = [models.UniqueConstraint(fields=["procedure", "number"], name="lesion_unique")]

    def __str__(self) -> str:
        return f"Lesion {self.number} of procedure {self.procedure_id}"

    def get_absolute_url(self) -> str:
        return reverse("lesions:lesion", args=[self.pk])

    @property
    def in_view(self) -> str:
        return ", ".join(f"{clock(start_s)} to {clock(end_s)}" for start_s, end_s in self.intervals)

    @property
    def score(self) -> dict[str, Any]:
        """Its `scoring.LesionScore` by the latest analysis. Empty until there is one."""
        latest = next(iter(self.procedure.lesion_scores.all()), None)
        return latest.lesions.get(str(self.number), {}) if latest else {}

    @property
    def outlines(self) -> list[Outline]:
        return list(map(Outline._make, json.loads(bytes(self.packed_outlines))))

    @outlines.setter
    def outlines(self, outlines: Iterable[Outline]) -> None:
        self.packed_outlines = json.dumps(sorted(outlines)).encode()


class Score(models.Model):
    """What the device did about a procedure's lesions, as one instrument read its boxes."""

    scope = Scope(site="procedure__room__site")

    procedure = models.ForeignKey(Procedure, models.PROTECT, related_name="lesion_scores")
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="+")
    analysis = models.ForeignKey(Analysis, models.PROTECT, related_name="+")
    grounds = models.CharField(max_length=64, help_text="A hash of all that it depends on.")
    lesions = models.JSONField(help_text="A `scoring.LesionScore` by lesion number.")
    outside_frames = models.PositiveIntegerField(help_text="Measured frames with no lesion in view.")
    outside_flagged_frames = models.PositiveIntegerField()

    class Meta:
        ordering = ["-analysis_id"]
        verbose_name = "lesion score"
        constraints = [models.UniqueConstraint(fields=["procedure", "instrument"], name="lesion_score_unique")]

    def __str__(self) -> str:
        return f"Lesion score of procedure {self.procedure_id}"
