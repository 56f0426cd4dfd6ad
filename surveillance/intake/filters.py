from typing import Any

from django import forms
from django.db.models import QuerySet
from django_filters import BooleanFilter, ChoiceFilter, ModelChoiceFilter

from surveillance.intake.models import Examination, Exclusion, Procedure, Source
from surveillance.pages.filters import Filters, from_day, to_day
from surveillance.registry.models import Room, Site, SoftwareVersion, Unit

COUNTS = "counts"


class ExaminationFilters(Filters):
    since = from_day("started_at")
    until = to_day("started_at")
    recorded = BooleanFilter(
        "procedures",
        lookup_expr="isnull",
        exclude=True,
        label="Matched",
        widget=forms.Select(choices=[("", "All"), ("true", "Yes"), ("false", "No")]),
    )

    class Meta:
        model = Examination
        fields = ["room"]


class InboxFilters(Filters):
    room = ModelChoiceFilter(queryset=Room.objects.all())
    source = ModelChoiceFilter("video__source", queryset=Source.objects.all(), label="Source")
    standing = ChoiceFilter(choices=[(COUNTS, "Counts"), *Exclusion.choices], method="stands", label="Standing")
    since = from_day("started_at")
    until = to_day("started_at")

    class Meta:
        model = Procedure
        fields: list[str] = []

    def stands(self, rows: QuerySet[Any], name: str, standing: str) -> QuerySet[Any]:
        return rows.filter(exclusion="" if standing == COUNTS else standing)


class ProcedureFilters(InboxFilters):
    site = ModelChoiceFilter("room__site", queryset=Site.objects.all(), label="Site")
    version = ModelChoiceFilter("deployment__version", queryset=SoftwareVersion.objects.all(), label="Version")
    unit = ModelChoiceFilter("deployment__unit", queryset=Unit.objects.all(), label="Unit")
