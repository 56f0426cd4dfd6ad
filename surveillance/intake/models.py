from datetime import datetime, timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from surveillance.access.scopes import Scope
from surveillance.registry.models import Deployment, Room, SoftwareVersion

HIGHEST_BOWEL_PREP = 9
YEAR_S = 366 * 24 * 3600


class Trouble(models.TextChoices):
    UNREACHABLE = "unreachable", "Unreachable"
    UNREADABLE = "unreadable", "Some files cannot be read"
    SILENT = "silent", "Silent for too long"
    DISK_FULL = "disk_full", "Paused: the disk is nearly full"


class Source(models.Model):
    """A folder that one room's recorder writes to. Recorders stay where they are, and units move."""

    scope = Scope(site="room__site")
    audit_mask = ("folder",)
    audit_omit = ("scanned_at", "next_scan_at", "scanning_until", "last_file_at")

    name = models.CharField(max_length=200)
    room = models.ForeignKey(Room, models.PROTECT, related_name="sources")
    folder = models.CharField(
        max_length=1000, help_text="A full path on this server. Its subfolders are read too, and nothing is changed."
    )
    polyp_free_only = models.BooleanField(
        "only polyp-free colonoscopies are saved here",
        default=False,
        help_text="All its recordings, past ones too, then count unless a worklist or a person says otherwise.",
    )
    scan_every_minutes = models.PositiveIntegerField(
        "scan every (minutes)", default=1, validators=[MinValueValidator(1), MaxValueValidator(7 * 24 * 60)]
    )
    settle_s = models.PositiveIntegerField(
        "a file must hold still for (seconds)", default=30, validators=[MaxValueValidator(24 * 3600)]
    )
    clock_ahead_s = models.IntegerField(
        "the recorder's clock is ahead by (seconds)",
        default=0,
        validators=[MinValueValidator(-YEAR_S), MaxValueValidator(YEAR_S)],
        help_text="Negative if it is behind. It applies to the files that arrive from now on.",
    )
    silent_after_hours = models.PositiveIntegerField(
        "warn after no new file for (hours)",
        default=96,
        validators=[MaxValueValidator(YEAR_S // 3600)],
        help_text="0 never warns.",
    )
    retired = models.BooleanField(default=False, help_text="A retired source is no longer scanned.")
    trouble = models.CharField(max_length=20, choices=Trouble, blank=True)
    added_at = models.DateTimeField(default=timezone.now)
    scanned_at = models.DateTimeField(null=True, blank=True)
    next_scan_at = models.DateTimeField(default=timezone.now)
    scanning_until = models.DateTimeField(default=timezone.now)
    last_file_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("intake:source", args=[self.pk])


class PartsDecision(models.TextChoices):
    ALL = "all", "The files are parts of one recording"
    JOINED = "joined", "Use only the files whose times join: the rest are edited clips, or lost"


class Video(models.Model):
    """One run of a recorder: its recordings, in order. It shows one procedure, unless it had to be split."""

    scope = Scope(site="room__site")

    room = models.ForeignKey(Room, models.PROTECT, related_name="videos")
    source = models.ForeignKey(Source, models.PROTECT, null=True, blank=True, related_name="videos")
    key = models.CharField(max_length=64, blank=True, help_text="SHA-256 of its parts' hashes. Empty for a copy.")
    started_at = models.DateTimeField(null=True, blank=True)
    duration_s = models.FloatField(default=0)
    damage = models.TextField(blank=True)
    parts_in_doubt = models.BooleanField(default=False)
    parts_decision = models.CharField(max_length=10, choices=PartsDecision, blank=True)
    received_at = models.DateTimeField(default=timezone.now)
    erased_at = models.DateTimeField(null=True, blank=True)
    opted_out = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Video {self.pk}"

    def parts(self) -> list["Recording"]:
        return list(self.recordings.exclude(position=None).order_by("position"))


class Recording(models.Model):
    """One file's content. The row outlives the file, so that an erased video is never taken in again."""

    scope = Scope(site="video__room__site")
    audit_omit = ("stored", "path_key")

    video = models.ForeignKey(Video, models.PROTECT, related_name="recordings")
    sha256 = models.CharField(max_length=64)
    stub = models.BooleanField(default=False, help_text="Empty, or a bare header: like many others, and not stored.")
    path_key = models.CharField(max_length=64, help_text="Of the name that it first came under.")
    size = models.PositiveBigIntegerField()
    middle_sha256 = models.CharField(max_length=64, help_text="Of a sample, to know the file again once it has grown.")
    number = models.PositiveSmallIntegerField(help_text="The part that its name claims to be.")
    position = models.PositiveSmallIntegerField(null=True, blank=True, help_text="Empty: it is no part of the video.")
    replaced = models.BooleanField(default=False)
    started_at = models.DateTimeField(null=True, blank=True)
    timed_by_container = models.BooleanField(default=False)
    duration_s = models.FloatField(null=True, blank=True)
    width = models.PositiveIntegerField(null=True, blank=True)
    height = models.PositiveIntegerField(null=True, blank=True)
    codec = models.CharField(max_length=40, blank=True)
    damage = models.TextField(blank=True)
    erased_at = models.DateTimeField(null=True, blank=True)
    stored = models.BooleanField(default=True, help_text="Stays true from its erasure until the file is really gone.")

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["erased_at"], condition=Q(stored=True), name="recording_stored")]
        constraints = [models.UniqueConstraint(fields=["sha256"], condition=Q(stub=False), name="recording_unique")]

    def __str__(self) -> str:
        return f"Recording {self.sha256[:12]}"


class Outcome(models.TextChoices):
    WAITING = "waiting", "Waiting to hold still"
    TAKEN = "taken", "Taken"
    COPY = "copy", "A copy of a file already taken"
    SECOND_CHANNEL = "second_channel", "A second channel, left out"


class Arrival(models.Model):
    """What was last seen under a name, so that a rescan reads no file twice. Names are kept only as keyed hashes."""

    source = models.ForeignKey(Source, models.PROTECT, null=True, blank=True, related_name="arrivals")
    path_key = models.CharField(max_length=64, unique=True)
    series_key = models.CharField(max_length=64, blank=True, db_index=True)
    size = models.PositiveBigIntegerField()
    modified_ns = models.BigIntegerField(default=0)
    still_since = models.DateTimeField(default=timezone.now)
    outcome = models.CharField(max_length=20, choices=Outcome, default=Outcome.WAITING)
    recording = models.ForeignKey(Recording, models.PROTECT, null=True, blank=True, related_name="arrivals")

    def __str__(self) -> str:
        return f"Arrival {self.pk}"


class Examination(models.Model):
    """A row of the endoscopy reporting system's worklist."""

    scope = Scope(site="room__site")
    named_by = ("room__site",)

    room = models.ForeignKey(Room, models.PROTECT, related_name="examinations")
    reference = models.CharField(max_length=64, blank=True, help_text="A keyed hash of the system's own number.")
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True, blank=True)
    colonoscopy = models.BooleanField()
    lesion_seen = models.BooleanField(null=True, blank=True)
    pathology_lesion = models.BooleanField(null=True, blank=True)
    endoscopist = models.CharField(max_length=20, blank=True)
    bowel_prep = models.PositiveSmallIntegerField(null=True, blank=True)
    withdrawal_started_at = models.DateTimeField(null=True, blank=True)
    withdrawal_ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-started_at", "-id"]
        indexes = [models.Index(fields=["-started_at", "-id"], name="examination_newest")]
        constraints = [
            models.UniqueConstraint(fields=["room", "started_at"], name="examination_unique_start"),
            models.UniqueConstraint(fields=["reference"], condition=~Q(reference=""), name="examination_unique_ref"),
        ]

    def __str__(self) -> str:
        return f"Examination {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("intake:examination", args=[self.pk])


class PolypFree(models.TextChoices):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


class Basis(models.TextChoices):
    SOURCE = "source", "the source's declaration"
    WORKLIST = "worklist", "the worklist"
    IMPORT = "import", "an imported table"
    PERSON = "person", "a person's statement"
    PATHOLOGY = "pathology", "pathology"
    MARKS = "marks", "the lesions marked on its timeline"


class Doubt(models.TextChoices):
    AMBIGUOUS = "ambiguous"
    SPANS_PATIENTS = "spans_patients"
    OVERLAPS = "overlaps"


class Measured(models.TextChoices):
    PENDING = "pending"
    YES = "yes"
    NOTHING = "nothing"
    DAMAGED = "damaged"
    FAILED = "failed"


class Exclusion(models.TextChoices):
    SET_ASIDE = "set_aside", "Set aside by a person"
    COPY = "copy", "Copy of another recording"
    DAMAGED = "damaged", "Damaged recording"
    PARTS = "parts", "Parts missing or in doubt"
    NEEDS_SPLIT = "needs_split", "May span two patients"
    NOT_COLONOSCOPY = "not_colonoscopy", "Not a colonoscopy"
    LESION = "lesion", "A lesion was found"
    REPORTED_LESION = "reported_lesion", "A reviewer saw a lesion"
    UNKNOWN_TIME = "unknown_time", "Time unknown"
    OVERLAPS = "overlaps", "Overlaps another recording"
    AMBIGUOUS = "ambiguous", "Ambiguous worklist match"
    UNKNOWN_VERSION = "unknown_version", "Software version unknown"
    UNKNOWN_FINDING = "unknown_finding", "Not known to be polyp-free"
    FAILED = "failed", "Analysis failed"
    NOTHING_MEASURED = "nothing_measured", "No frame could be measured"
    ERASED = "erased", "Erased before it was measured"
    PENDING = "pending", "Not measured yet"
    REPLAY = "replay", "Replay of another procedure"


class Procedure(models.Model):
    """One examination, the unit of every test. `settling` derives its facts, but for those named in `by_hand`."""

    scope = Scope(site="room__site")

    room = models.ForeignKey(Room, models.PROTECT, related_name="procedures")
    video = models.ForeignKey(Video, models.PROTECT, null=True, blank=True, related_name="procedures")
    import_key = models.CharField(max_length=64, blank=True, help_text="Identifies one that came as counts alone.")
    start_s = models.FloatField(default=0, help_text="Where it starts in its video.")
    end_s = models.FloatField(null=True, blank=True, help_text="Where it ends in its video. Empty: at the end.")
    duration_s = models.FloatField(default=0)
    received_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    deployment = models.ForeignKey(Deployment, models.PROTECT, null=True, blank=True, related_name="procedures")
    examination = models.ForeignKey(Examination, models.PROTECT, null=True, blank=True, related_name="procedures")
    colonoscopy = models.BooleanField(null=True, blank=True)
    polyp_free = models.CharField(max_length=10, choices=PolypFree, default=PolypFree.UNKNOWN)
    polyp_free_basis = models.CharField(max_length=10, choices=Basis, blank=True)
    polyp_free_by = models.TextField(blank=True)
    endoscopist = models.CharField(max_length=20, blank=True, help_text="A pseudonym.")
    bowel_prep = models.PositiveSmallIntegerField(null=True, blank=True, help_text="Boston scale, 0 to 9.")
    withdrawal_start_s = models.FloatField(null=True, blank=True, help_text="From the procedure's start.")
    withdrawal_end_s = models.FloatField(null=True, blank=True, help_text="Empty: at the procedure's end.")
    by_hand = models.JSONField(default=list, blank=True)
    doubt = models.CharField(max_length=20, choices=Doubt, blank=True)
    break_s = models.FloatField(null=True, blank=True, help_text="The middle of a long stretch outside any patient.")
    one_patient = models.BooleanField(default=False, help_text="A person confirmed it as one procedure of its own.")
    set_aside = models.BooleanField(default=False)
    lesion_reported = models.BooleanField(default=False, help_text="A reviewer saw a lesion in it.")
    lesion_marked = models.BooleanField(default=False, help_text="A lesion is marked on its timeline.")
    measured = models.CharField(max_length=10, choices=Measured, default=Measured.PENDING)
    exclusion = models.CharField(max_length=20, choices=Exclusion, blank=True, help_text="Empty: it counts.")
    replay_of = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="replays", help_text="The video that was played."
    )
    replay_version = models.ForeignKey(
        SoftwareVersion, models.PROTECT, null=True, blank=True, related_name="replays", help_text="What it ran through."
    )

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["room", "started_at"], name="procedure_room_time"),
            models.Index(fields=["started_at"], name="procedure_time"),
            models.Index(fields=["exclusion"], name="procedure_exclusion"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["video", "start_s"], name="procedure_unique_start"),
            models.UniqueConstraint(fields=["import_key"], condition=~Q(import_key=""), name="procedure_unique_import"),
            models.CheckConstraint(condition=Q(end_s=None) | Q(end_s__gt=F("start_s")), name="procedure_has_length"),
            models.CheckConstraint(
                condition=~Q(exclusion="")
                | Q(started_at__isnull=False, deployment__isnull=False, polyp_free="yes", measured="yes"),
                name="procedure_counts_only_when_known",
            ),
            # With no deployment, the rule above keeps a replay from ever counting.
            models.CheckConstraint(
                condition=Q(replay_of=None, replay_version=None)
                | Q(replay_of__isnull=False, replay_version__isnull=False, deployment=None),
                name="replay_names_both_and_never_counts",
            ),
        ]

    def __str__(self) -> str:
        return f"Procedure {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("analyses:procedure", args=[self.pk])

    @property
    def version(self) -> SoftwareVersion | None:
        return self.deployment.version if self.deployment else self.replay_version

    @property
    def ended_at(self) -> datetime | None:
        return self.started_at and self.started_at + timedelta(seconds=self.duration_s)

    @property
    def local_start(self) -> datetime | None:
        return self.started_at and self.started_at.astimezone(self.room.site.zone)


class HoldKind(models.TextChoices):
    ALERT = "alert"
    DISPUTE = "dispute"
    STUDY = "study"
    REVIEW = "review"


class Hold(models.Model):
    """Keeps a procedure's video past its retention time. Only a patient's opt-out overrides it."""

    scope = Scope(site="procedure__room__site")

    procedure = models.ForeignKey(Procedure, models.PROTECT, related_name="holds")
    kind = models.CharField(max_length=20, choices=HoldKind)
    reason = models.CharField(max_length=500)
    released_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} hold on procedure {self.procedure_id}"


class StoragePolicy(models.Model):
    """One row for the installation; the defaults apply until it is first saved."""

    scope = Scope(site=None)

    keep_days = models.PositiveIntegerField(
        "keep video for (days)",
        default=365,
        validators=[MinValueValidator(1), MaxValueValidator(36500)],
        help_text="From its arrival. Then our copy is erased, and its results stay.",
    )
    keep_excluded_days = models.PositiveIntegerField(
        "keep video that cannot count for (days)", default=60, validators=[MinValueValidator(1)]
    )
    reserve_gb = models.PositiveIntegerField(
        "pause intake when the disk has less free than (GB)",
        default=2,
        validators=[MinValueValidator(1), MaxValueValidator(1_000_000)],
    )

    class Meta:
        verbose_name_plural = "storage policies"
        constraints = [
            models.CheckConstraint(condition=Q(id=1), name="one_storage_policy"),
            models.CheckConstraint(
                condition=Q(keep_excluded_days__lte=F("keep_days")),
                name="excluded_video_goes_first",
                violation_error_message="Video that cannot count is not kept longer than video that does.",
            ),
        ]

    def __str__(self) -> str:
        return "Storage policy"

    @classmethod
    def current(cls) -> "StoragePolicy":
        return cls.objects.first() or cls(pk=1)
