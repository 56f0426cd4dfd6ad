from django.db import models
from django.db.models.functions import Coalesce
from django.urls import reverse

from reports.models.reports import Paper, Signers
from surveillance.access.rules import OVERSEERS
from surveillance.access.scopes import Scope
from surveillance.registry.models import Product, Site


class Schedule(models.Model):
    """Drafts a product's periodic report after each period. It signs nothing."""

    class Every(models.IntegerChoices):
        MONTH = 1, "Month"
        QUARTER = 3, "Quarter"
        HALF_YEAR = 6, "Half-year"
        YEAR = 12, "Year"

    scope = Scope(site="site", roles=OVERSEERS)
    named_by = ("product", "site")

    product = models.ForeignKey(Product, models.PROTECT, related_name="report_schedules")
    site = models.ForeignKey(Site, models.PROTECT, null=True, blank=True, related_name="report_schedules")
    months = models.PositiveSmallIntegerField("every", choices=Every, default=Every.QUARTER)
    next_month = models.DateField("first month of the next report")
    paper = models.CharField(max_length=10, choices=Paper, default=Paper.A4)
    signers = models.PositiveSmallIntegerField("signed by", choices=Signers, default=Signers.ONE)
    paused = models.BooleanField(default=False)
    problem = models.TextField(blank=True, help_text="Why the last attempt to draft it failed.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                "product",
                Coalesce("site", 0, output_field=models.BigIntegerField()),
                "months",
                name="schedule_unique",
            )
        ]

    def __str__(self) -> str:
        return f"{self.product}, {self.site or 'all sites'}, every {self.get_months_display().lower()}"

    def get_absolute_url(self) -> str:
        return reverse("reports:schedule", args=[self.pk])
