from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from surveillance.access.scopes import Scope
from surveillance.intake.models import Procedure, Video

EVENT_COLUMNS = {0.0: "events", 0.5: "events_half_s", 1.0: "events_one_s", 2.0: "events_two_s"}
DETECTOR_TASK = "detector"


class Span(models.TextChoices):
    WHOLE = "whole", "whole examination"
    WITHDRAWAL = "withdrawal", "withdrawal"


class Instrument(models.Model):
    """Everything that decides a count. Counts from different instruments are never compared."""

    scope = Scope(site=None)
    append_only = True

    key = models.CharField(max_length=64, unique=True)
    name = models.CharField(max_length=200)
    settings = models.JSONField(default=dict)
    imported = models.BooleanField(default=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class Analysis(models.Model):
    """What one instrument found in one video, frame by frame. It never changes: a later one supersedes it."""

    scope = Scope(site="video__room__site")
    append_only = True

    video = models.ForeignKey(Video, models.PROTECT, related_name="analyses")
    recordings_key = models.CharField(max_length=64)
    recordings = models.JSONField(help_text="The SHA-256 of each part, in order.")
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="analyses")
    supersedes = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)
    results = models.BinaryField(help_text="`inference.measurement.Measurement.to_bytes()`.")
    frames = models.PositiveIntegerField()
    markers = models.JSONField(help_text="The shape and colour of each kind of alert seen, with its number of boxes.")
    warnings = models.JSONField()
    frozen = models.JSONField(help_text="The start and end, in seconds, of each stretch of frozen picture.")
    screening = models.JSONField()
    events_sha256 = models.CharField(max_length=64)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "analyses"
        constraints = [models.UniqueConstraint(fields=["recordings_key", "instrument"], name="analysis_unique")]

    def __str__(self) -> str:
        return f"Analysis {self.pk}"


class Event(models.Model):
    """One box followed over frames of the video's 30 fps timeline."""

    scope = Scope(site="analysis__video__room__site")
    append_only = True

    analysis = models.ForeignKey(Analysis, models.PROTECT, related_name="events")
    first_frame = models.PositiveIntegerField()
    last_frame = models.PositiveIntegerField()
    key_frame = models.PositiveIntegerField()
    key_box = models.JSONField(help_text="x1, y1, x2, y2, in the file's displayed pixels.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Event {self.pk}"


class Scorer(models.Model):
    """Everything that decides a quality score. Scores from different scorers are never compared."""

    scope = Scope(site=None)
    append_only = True

    key = models.CharField(max_length=64, unique=True)
    name = models.CharField(max_length=200)
    settings = models.JSONField()
    validation = models.TextField(help_text="What it was and was not validated on.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class Scoring(models.Model):
    """One video's image quality by one scorer. It never changes, and outlives a change of detector."""

    scope = Scope(site="video__room__site")
    append_only = True

    video = models.ForeignKey(Video, models.PROTECT, related_name="scorings")
    recordings_key = models.CharField(max_length=64)
    scorer = models.ForeignKey(Scorer, models.PROTECT, related_name="scorings")
    made_at = models.DateTimeField(default=timezone.now)
    results = models.BinaryField(help_text="`inference.quality.record.Quality.to_bytes()`.")

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["recordings_key", "scorer"], name="scoring_unique")]

    def __str__(self) -> str:
        return f"Scoring {self.pk}"


class ActiveModel(models.Model):
    """A site's own model, which workers run in place of the built-in one for its task."""

    task = models.CharField(max_length=20, unique=True)
    sha256 = models.CharField(max_length=64)
    files = models.JSONField(help_text="The name in storage of each file of its folder.")
    scorer = models.JSONField(default=dict, help_text="Of a quality model: `inference.quality.instrument.Scorer`.")

    def __str__(self) -> str:
        return f"Active {self.task} model"


class Excerpt(models.Model):
    """A picture or clip in storage. It can always be cut again, so the trail keeps only its viewings."""

    analysis = models.ForeignKey(Analysis, models.PROTECT, related_name="excerpts")
    frames = models.CharField(max_length=30, help_text="A picture's frame, or a clip's first and last.")
    name = models.CharField(max_length=100)
    whole = models.BooleanField(default=False, help_text="False while its file is being written.")
    made_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Excerpt {self.pk}"


class JobState(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    DAMAGED = "damaged"
    FAILED = "failed"


class Job(models.Model):
    """The analysis that a video should have. This table is the queue; a broker's message only wakes a worker."""

    scope = Scope(site="video__room__site")
    audit_omit = ("progress", "due_at")

    video = models.OneToOneField(Video, models.PROTECT, related_name="job")
    recordings_key = models.CharField(max_length=64)
    instrument_key = models.CharField(max_length=64, blank=True, help_text="Of the last attempt.")
    scorer_key = models.CharField(max_length=64, blank=True, help_text="Of the last attempt.")
    state = models.CharField(max_length=10, choices=JobState, default=JobState.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now, help_text="A running job's worker keeps putting this off.")
    progress = models.FloatField(default=0)
    cause = models.TextField(blank=True)
    analysis = models.ForeignKey(Analysis, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["state", "due_at"], name="job_due")]

    def __str__(self) -> str:
        return f"Analysis of video {self.video_id}"


class Tally(models.Model):
    """A procedure's counts over one span by one instrument, kept ready so that comparing unpacks nothing."""

    scope = Scope(site="procedure__room__site")

    procedure = models.ForeignKey(Procedure, models.PROTECT, related_name="tallies")
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="tallies")
    span = models.CharField(max_length=10, choices=Span)
    current = models.BooleanField(default=True, help_text="False once another instrument has measured it since.")
    analysis = models.ForeignKey(Analysis, models.PROTECT, null=True, blank=True, related_name="tallies")
    start_s = models.FloatField(null=True, blank=True, help_text="On the video's timeline.")
    end_s = models.FloatField(null=True, blank=True)
    frames = models.PositiveIntegerField(help_text="Measured frames.")
    seconds = models.FloatField()
    flagged_frames = models.PositiveIntegerField()
    boxes = models.PositiveIntegerField(null=True, blank=True)
    events = models.PositiveIntegerField(null=True, blank=True)
    events_half_s = models.PositiveIntegerField(null=True, blank=True)
    events_one_s = models.PositiveIntegerField(null=True, blank=True)
    events_two_s = models.PositiveIntegerField(null=True, blank=True)
    no_signal_frames = models.PositiveIntegerField(null=True, blank=True)
    outside_frames = models.PositiveIntegerField(null=True, blank=True)
    frozen_frames = models.PositiveIntegerField(null=True, blank=True)
    switched_off_frames = models.PositiveIntegerField(null=True, blank=True, help_text="Empty: on-time is unknown.")

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "tallies"
        constraints = [
            models.UniqueConstraint(fields=["procedure", "span", "instrument"], name="tally_unique"),
            models.UniqueConstraint(fields=["procedure", "span"], condition=Q(current=True), name="tally_one_current"),
            models.CheckConstraint(condition=Q(flagged_frames__lte=F("frames")), name="tally_flagged_are_measured"),
        ]

    def __str__(self) -> str:
        return f"Counts of procedure {self.procedure_id}, {self.get_span_display()}"

    @property
    def fpd_percent(self) -> float | None:
        return 100 * self.flagged_frames / self.frames if self.frames else None

    @property
    def events_per_minute(self) -> float | None:
        return 60 * self.events / self.seconds if self.seconds and self.events is not None else None


class QualityTally(models.Model):
    """A tally's frames, sorted by their quality under one scorer."""

    scope = Scope(site="tally__procedure__room__site")

    tally = models.ForeignKey(Tally, models.PROTECT, related_name="qualities")
    scorer = models.ForeignKey(Scorer, models.PROTECT, related_name="+")
    scoring = models.ForeignKey(Scoring, models.PROTECT, related_name="+")
    objective = models.FloatField(null=True, blank=True, help_text="The mean, 1 to 5. Empty: no frame was scored.")
    cleansing = models.FloatField(null=True, blank=True, help_text="The mean, 1 to 5.")
    scored_frames = models.PositiveIntegerField()
    adequate_frames = models.PositiveIntegerField()
    adequate_flagged_frames = models.PositiveIntegerField()
    poor_frames = models.PositiveIntegerField()
    poor_flagged_frames = models.PositiveIntegerField()
    fair_frames = models.PositiveIntegerField()
    fair_flagged_frames = models.PositiveIntegerField()
    good_frames = models.PositiveIntegerField()
    good_flagged_frames = models.PositiveIntegerField()

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "quality tallies"
        constraints = [models.UniqueConstraint(fields=["tally", "scorer"], name="quality_tally_unique")]

    def __str__(self) -> str:
        return f"Quality of procedure {self.tally.procedure_id}, {self.tally.get_span_display()}"

    @property
    def adequate_percent(self) -> float | None:
        return 100 * self.adequate_frames / self.scored_frames if self.scored_frames else None

    @property
    def adequate_fpd_percent(self) -> float | None:
        return 100 * self.adequate_flagged_frames / self.adequate_frames if self.adequate_frames else None
