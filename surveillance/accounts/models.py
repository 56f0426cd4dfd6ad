from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from audit import trail
from surveillance.access.rules import ADMINISTRATORS, STAFF, Role, blinders
from surveillance.access.scopes import Scope

if TYPE_CHECKING:
    from surveillance.registry.models import Site


class People(BaseUserManager["User"]):
    def responsible_for(self, site_id: int | None, roles: frozenset[Role]) -> models.QuerySet["User"]:
        """The active people of these roles who may see a site."""
        there = Q(all_sites=True) | Q(sites=site_id) if site_id else Q(all_sites=True)
        return self.filter(there, role__in=roles, is_active=True).distinct()

    def addresses_to_tell(self, site_id: int | None, roles: frozenset[Role]) -> list[str]:
        """A site with nobody in these roles is not left untold: its administrators hear instead."""
        people = self.responsible_for(site_id, roles) or self.responsible_for(site_id, ADMINISTRATORS)
        return [person.email for person in people]

    def create_superuser(self, email: str, name: str, password: str | None = None) -> "User":
        """An administrator of every site. The name is the one that `manage createsuperuser` calls."""
        user = User(email=email, name=name, role=Role.ADMINISTRATOR)
        user.set_password(password)
        user.full_clean()
        trail.save(user)
        return user


class User(AbstractBaseUser):
    USERNAME_FIELD = EMAIL_FIELD = "email"
    REQUIRED_FIELDS = ["name"]
    scope = Scope(site=None, roles=STAFF)
    audit_omit = ("password", "last_login")

    email = models.EmailField(unique=True)
    name = models.CharField("full name", max_length=200, help_text="As it should appear in signatures.")
    role = models.CharField(max_length=20, choices=Role)
    # Stated, and not inferred from an empty set, so that losing one's last site never opens all of them.
    all_sites = models.BooleanField(default=True)
    sites = models.ManyToManyField("registry.Site", blank=True, related_name="people")
    vendor = models.ForeignKey("registry.Vendor", models.PROTECT, null=True, blank=True, related_name="people")
    is_active = models.BooleanField("may sign in", default=True)

    objects: ClassVar[People] = People()

    class Meta:
        verbose_name = "person"
        verbose_name_plural = "people"
        ordering = ["name", "id"]
        constraints = [
            models.CheckConstraint(condition=Q(email=Lower("email")), name="user_email_lower_case"),
            models.CheckConstraint(
                condition=Q(role=Role.VENDOR, vendor__isnull=False) | (~Q(role=Role.VENDOR) & Q(vendor__isnull=True)),
                name="user_vendor_matches_role",
                violation_error_message="Choose a vendor for the vendor role, and for no other role.",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **options: Any) -> None:
        # Here, because pages, reset links and `manage changepassword` each set passwords their own way.
        if self._state.adding or self._password is None:  # type: ignore[attr-defined]
            return super().save(*args, **options)
        with trail.transaction():
            super().save(*args, **options)
            trail.record("set password", self)
        return None

    def get_absolute_url(self) -> str:
        return reverse("accounts:person", args=[self.pk])

    def clean_fields(self, exclude: Collection[str] | None = None) -> None:
        self.email = self.email.lower()
        super().clean_fields(exclude)

    @property
    def audit_name(self) -> str:
        return f"{self.name} <{self.email}>"

    @cached_property
    def site_ids(self) -> list[int]:
        return [site.pk for site in self.sites.all()]

    def site_for(self, chosen: "Site | None") -> "Site | None":
        """Somebody who is limited to some sites works at one of them, so that no figure takes in another."""
        if chosen or self.all_sites:
            return chosen
        if len(self.site_ids) != 1:
            raise ValidationError({"site": "Choose one of your sites."})
        return self.sites.get()

    def site_ids_for(self, chosen: "Site | None") -> list[int] | None:
        """Those that a figure for this person takes in: the one chosen, or else all of theirs. None: every site."""
        return [chosen.pk] if chosen else None if self.all_sites else self.site_ids

    @cached_property
    def blinded(self) -> bool:
        return any(blinds(self) for blinds in blinders)

    @property
    def has_joined(self) -> bool:
        return self.has_usable_password() or self.last_login is not None


class Token(models.Model):
    """Lets a program use the API as its owner. Only the secret's hash is kept."""

    audit_mask = ("digest",)
    audit_omit = ("last_used_at",)

    user = models.ForeignKey(User, models.PROTECT, related_name="tokens")
    name = models.CharField(max_length=100, help_text="What will use it, such as “Endoscopy reporting system”.")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    last_used_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "API token"
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name
