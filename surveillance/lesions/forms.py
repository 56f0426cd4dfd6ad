import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django_filters import ModelChoiceFilter, NumberFilter

from surveillance.analyses.forms import OffsetField
from surveillance.intake.forms import ReasonForm
from surveillance.intake.models import Procedure
from surveillance.lesions.models import Lesion
from surveillance.pages.filters import Filters
from surveillance.pages.imports import ImportForm
from surveillance.registry.models import Site, SoftwareVersion


class LesionFilters(Filters):
    version = ModelChoiceFilter(
        "procedure__deployment__version", queryset=SoftwareVersion.objects.all(), label="Version"
    )
    site = ModelChoiceFilter("procedure__room__site", queryset=Site.objects.all(), label="Site")
    procedure = NumberFilter(label="Procedure number", decimal_places=0, min_value=0, max_value=10**18)

    class Meta:
        model = Lesion
        fields: list[str] = []


class IntervalForm(forms.Form):
    start_s = OffsetField(label="Comes into view at")
    end_s = OffsetField(label="Leaves the view at")

    def __init__(self, *args: Any, procedure: Procedure, **options: Any) -> None:
        super().__init__(*args, **options)
        if again := [(one.number, f"Lesion {one.number}, seen again") for one in procedure.lesions.all()]:
            choices = [("", "A new lesion"), *again]
            self.fields["number"] = forms.TypedChoiceField(label="Lesion", choices=choices, coerce=int, required=False)


class IntervalsForm(ReasonForm):
    intervals = forms.CharField(label="In view", help_text="Such as 3:10 to 3:42, 4:05 to 4:20.", max_length=5000)
    field_order = ["intervals"]

    def clean_intervals(self) -> list[list[float | None]]:
        stretches = [re.split(r"\s*(?:to|-|–)\s*", one.strip()) for one in self.cleaned_data["intervals"].split(",")]
        if any(len(ends) != 2 for ends in stretches):
            raise ValidationError("Write each stretch as a start and an end, such as 3:10 to 3:42.")
        return [[OffsetField().clean(end) for end in ends] for ends in stretches]


def _edge(label: str) -> forms.FloatField:
    return forms.FloatField(label=f"{label} edge (% of the picture)", min_value=0, max_value=100)


class BoxForm(forms.Form):
    at_s = OffsetField(label="The frame at")
    left, top, right, bottom = _edge("Left"), _edge("Top"), _edge("Right"), _edge("Bottom")


class LesionTableForm(ImportForm):
    date_order = None  # type: ignore[assignment]
