import unicodedata
from collections.abc import Collection
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Lower
from django.urls import reverse

from surveillance.access.scopes import Scope
from surveillance.registry.udi import clean_udi_di


def unique_name(model: str, *within: str, field: str = "name") -> models.UniqueConstraint:
    place = f" for this {within[0]}" if within else ""
    return models.UniqueConstraint(
        *within,
        Lower(field),
        name=f"{model}_unique_{field}",
        violation_error_message=f"There is already a {model} with this {field.replace('_', ' ')}{place}.",
    )


class Record(models.Model):
    """A registry record. Once something refers to it, it can be retired but not deleted."""

    retired = models.BooleanField(default=False)

    class Meta:
        abstract = True

    def get_absolute_url(self) -> str:
        return reverse(f"registry:{self._meta.model_name}", args=[self.pk])

    def clean_fields(self, exclude: Collection[str] | None = None) -> None:
        """Worklists find records by name, so a name holds nothing that cannot be seen."""
        for field in {"name", "serial_number"} & vars(self).keys():
            setattr(self, field, " ".join(getattr(self, field).split()))
            if any(unicodedata.category(character) == "Cc" for character in getattr(self, field)):
                raise ValidationError({field: "It holds a control character."})
        super().clean_fields(exclude)


class Vendor(Record):
    scope = Scope(site=None)

    name = models.CharField(max_length=200)
    address = models.TextField(blank=True, max_length=1000)

    class Meta:
        ordering = ["name", "id"]
        constraints = [unique_name("vendor")]

    def __str__(self) -> str:
        return self.name

    @property
    def has_contact(self) -> bool:
        return self.contacts.filter(retired=False).exists()


class Contact(Record):
    scope = Scope(site=None)

    vendor = models.ForeignKey(Vendor, models.PROTECT, related_name="contacts")
    name = models.CharField(max_length=200)
    email = models.EmailField()
    phone = models.CharField(max_length=50, blank=True)
    position = models.CharField(max_length=200, blank=True, help_text="Such as “Vigilance officer”.")

    class Meta:
        ordering = ["name", "id"]
        constraints = [unique_name("contact", "vendor", field="email")]

    def __str__(self) -> str:
        return self.name


class Product(Record):
    class RiskClass(models.TextChoices):
        MDR_I = "I", "EU class I"
        MDR_IIA = "IIa", "EU class IIa"
        MDR_IIB = "IIb", "EU class IIb"
        MDR_III = "III", "EU class III"
        FDA_1 = "US-I", "US class I"
        FDA_2 = "US-II", "US class II"
        FDA_3 = "US-III", "US class III"

    scope = Scope(site=None)

    vendor = models.ForeignKey(Vendor, models.PROTECT, related_name="products")
    name = models.CharField(max_length=200)
    risk_class = models.CharField(max_length=10, choices=RiskClass, blank=True)

    class Meta:
        ordering = ["name", "id"]
        constraints = [unique_name("product", "vendor")]

    def __str__(self) -> str:
        return self.name


class SoftwareVersion(Record):
    class Measure(models.TextChoices):
        FPD_PERCENT = "fpd_percent", "FPD (% of frames flagged)"
        EVENTS_PER_PROCEDURE = "events_per_procedure", "Events a procedure"
        EVENTS_PER_MINUTE = "events_per_minute", "Events a minute"

    class Span(models.TextChoices):
        EXAMINATION = "examination", "Whole examination"
        WITHDRAWAL = "withdrawal", "Withdrawal"

    scope = Scope(site=None)
    named_by = ("product",)

    product = models.ForeignKey(Product, models.PROTECT, related_name="versions")
    name = models.CharField("version", max_length=100, help_text="As the device shows it, such as 2.1.0.")
    udi_di = models.CharField(
        "UDI-DI", max_length=40, blank=True, help_text="A GS1 GTIN or an HIBCC code. Versions may share one."
    )
    draws_graphics = models.BooleanField(
        "draws permanent graphics",
        default=False,
        help_text="A status icon or frame is always on screen, so a recording without it shows a dead overlay.",
    )
    change_control_reference = models.CharField(
        "change-control reference", max_length=200, blank=True, help_text="The vendor's release or change number."
    )
    declared_rate = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text="The false-positive rate that the vendor expects.",
    )
    declared_measure = models.CharField(max_length=30, choices=Measure, default=Measure.FPD_PERCENT)
    declared_span = models.CharField(max_length=20, choices=Span, default=Span.EXAMINATION)
    declared_shortest_event_s = models.FloatField(
        "shortest event counted (s)", default=0, validators=[MinValueValidator(0)], help_text="0 counts every event."
    )
    declared_definition = models.TextField(
        blank=True, max_length=2000, help_text="The vendor's own words for the rate, and where they are published."
    )

    class Meta:
        ordering = ["product_id", "id"]
        constraints = [unique_name("version", "product")]

    def __str__(self) -> str:
        return f"{self.product} {self.name}"

    def clean(self) -> None:
        try:
            self.udi_di = clean_udi_di(self.udi_di)
        except ValidationError as error:
            raise ValidationError({"udi_di": error}) from error
        if self.declared_measure == self.Measure.FPD_PERCENT and (self.declared_rate or 0) > 100:
            raise ValidationError({"declared_rate": "A share of frames cannot be over 100%."})


def validate_time_zone(name: str) -> None:
    if name not in available_timezones():
        raise ValidationError(f"“{name}” is not a time zone. Use a name such as Europe/Berlin.")


class Site(Record):
    scope = Scope(site="pk")

    name = models.CharField(max_length=200)
    time_zone = models.CharField(
        max_length=64, validators=[validate_time_zone], help_text="The zone of its recorders' clocks and worklists."
    )

    class Meta:
        ordering = ["name", "id"]
        constraints = [unique_name("site")]

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def localize(self, moment: datetime) -> datetime:
        """Read a time without an offset as this site's, refusing those that a change of clocks skips or repeats."""
        if moment.tzinfo:
            return moment
        local = moment.replace(tzinfo=self.zone)
        if local.utcoffset() != local.replace(fold=1).utcoffset():
            raise ValidationError(
                f"The clocks changed in {self.time_zone}, so {moment:%Y-%m-%d %H:%M} is not one moment there."
            )
        return local


class Room(Record):
    scope = Scope(site="site")
    named_by = ("site",)

    site = models.ForeignKey(Site, models.PROTECT, related_name="rooms")
    name = models.CharField(max_length=100, help_text="As the endoscopy reporting system names it.")

    class Meta:
        ordering = ["site_id", "name", "id"]
        constraints = [unique_name("room", "site")]

    def __str__(self) -> str:
        return f"{self.name}, {self.site}"


class Unit(Record):
    scope = Scope(site="deployments__room__site", unplaced=True)
    named_by = ("product",)

    product = models.ForeignKey(Product, models.PROTECT, related_name="units")
    serial_number = models.CharField(max_length=100)

    class Meta:
        ordering = ["product_id", "serial_number", "id"]
        constraints = [unique_name("unit", "product", field="serial_number")]

    def __str__(self) -> str:
        return f"{self.product} {self.serial_number}"


class DeploymentQuerySet(models.QuerySet["Deployment"]):
    def at(self, moment: datetime) -> "DeploymentQuerySet":
        """Those running at a moment: at most one for a room, and one for a unit."""
        return self.filter(Q(ended_at=None) | Q(ended_at__gt=moment), started_at__lte=moment)

    def overlapping(self, start: datetime, end: datetime | None) -> "DeploymentQuerySet":
        running = self.filter(Q(ended_at=None) | Q(ended_at__gt=start))
        return running if end is None else running.filter(started_at__lt=end)

    def involving(self, record: Record) -> "DeploymentQuerySet":
        lookups: dict[type[Record], str] = {
            Vendor: "unit__product__vendor",
            Product: "unit__product",
            SoftwareVersion: "version",
            Site: "room__site",
            Room: "room",
            Unit: "unit",
        }
        return self.filter(**{lookups[type(record)]: record}) if type(record) in lookups else self.none()

    def named(self) -> "DeploymentQuerySet":
        """With all that a deployment's name and local times need."""
        return self.select_related(*Deployment.named_by)


class Deployment(models.Model):
    """A unit ran a version, in a mode, in a room, from `started_at` up to but not including `ended_at`."""

    scope = Scope(site="room__site")
    named_by = ("unit__product", "version__product", "room__site")

    unit = models.ForeignKey(Unit, models.PROTECT, related_name="deployments")
    version = models.ForeignKey(SoftwareVersion, models.PROTECT, related_name="deployments")
    room = models.ForeignKey(Room, models.PROTECT, related_name="deployments")
    mode = models.CharField(max_length=100, blank=True, help_text="The sensitivity setting, if the device has one.")
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True, blank=True)
    change_control_reference = models.CharField(
        "change-control reference", max_length=200, blank=True, help_text="Your own change or ticket number."
    )

    objects = DeploymentQuerySet.as_manager()

    class Meta:
        ordering = ["-started_at", "-id"]
        # The database also refuses overlaps, by a migration of their own.
        constraints = [
            models.CheckConstraint(
                condition=Q(ended_at=None) | Q(ended_at__gt=F("started_at")),
                name="deployment_ends_after_start",
                violation_error_message="A deployment must end after it starts.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.unit} on {self.version.name} in {self.room}"

    def get_absolute_url(self) -> str:
        return reverse("registry:deployment", args=[self.pk])
