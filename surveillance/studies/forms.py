from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from surveillance.registry.models import Site
from surveillance.stats.validation.design import Design, DesignError
from surveillance.stats.validation.sample_size import Assumptions
from surveillance.tables.errors import TableError

# Sends the table back for the choices that it offers, so that it is never kept on the server.
_REFRESHES = {
    "hx-post": "",
    "hx-vals": '{"refresh": "1"}',
    "hx-params": "not pictures",
    "hx-sync": "closest form:replace",
}
_BY_NAME = "The column of that name, if there is one"
GROUPS = {
    "Truth and scores": ("truth", "patient", "positive", "scores"),
    "Cut-offs, prevalence and the quality gate": ("lower_is_positive", "cutoffs", "prevalence", "gate", "gate_above"),
    "Reader study": ("device", "experts", "non_experts", "assisted"),
    "Agreement and clinical grade": ("raters", "scale", "grade", "reference_grade"),
    "Data check and cross-validation": ("split", "test_set", "fold", "picture"),
}


class ColumnField(forms.ChoiceField):
    def __init__(self, label: str, help_text: str = "", blank: str = "None", **options: Any) -> None:
        super().__init__(label=label, help_text=help_text, required=False, choices=[("", blank)], **options)


class ColumnsField(forms.MultipleChoiceField):
    def __init__(self, label: str, help_text: str = "") -> None:
        super().__init__(label=label, help_text=help_text, required=False, widget=forms.CheckboxSelectMultiple)


class PercentField(forms.FloatField):
    """Gives a share of 1."""

    def clean(self, value: Any) -> float | None:
        percent = super().clean(value)
        return None if percent is None else round(float(percent) / 100, 12)


class StudyForm(forms.Form):
    title = forms.CharField(max_length=200, help_text="It is printed in the report and the trail, so name no patient.")
    site = forms.ModelChoiceField(Site.objects.all(), required=False, empty_label="All sites")
    file = forms.FileField(
        label="Table of cases",
        help_text="CSV or xlsx, a row a case. Only numbers are kept from it, and no patient's name or number.",
        widget=forms.FileInput(_REFRESHES),
    )
    pictures = forms.FileField(
        required=False, help_text="A ZIP of the frames, to find near-duplicates. It is not kept."
    )

    truth = ColumnField(
        "Truth", "Such as histology. Scores and readers are judged against it.", widget=forms.Select(_REFRESHES)
    )
    positive = ColumnsField("Positive", "The values of the truth that are positive. The others are negative.")
    scores = ColumnsField("Scores", "Numbers, ordered words, or yes and no. Two or more are compared.")
    patient = ColumnField("Patient", "Cases of one patient are not independent.", _BY_NAME)
    lower_is_positive = ColumnsField("Scores that are lower in positive cases")
    cutoffs = forms.CharField(
        label="Cut-offs",
        max_length=200,
        required=False,
        help_text="One for all scores, or one each in the order above, with spaces between. Empty: the best.",
    )
    prevalence = PercentField(label="Prevalence in the clinic, %", min_value=0.001, max_value=99.999, required=False)
    gate = ColumnField("Quality gate", "Yes where a case passes, or a quality score.")
    gate_above = forms.FloatField(label="A quality score passes above", required=False)
    device = ColumnField("Device", "Calls are yes and no, or the truth's own words.")
    experts = ColumnsField("Experts")
    non_experts = ColumnsField("Non-experts")
    assisted = ColumnsField("Non-experts with the device")
    raters = ColumnsField("Raters", "Two or more who answer on one scale.")
    scale = forms.CharField(
        max_length=500, required=False, help_text="The order of words, lowest first: poor, fair, good."
    )
    grade = ColumnField("Clinical grade", "The scores are compared between its values.")
    reference_grade = forms.CharField(
        max_length=200, required=False, help_text="For Dunnett's test. Empty: the lowest."
    )
    split = ColumnField("Set", "Training, validation or test.", _BY_NAME)
    test_set = forms.CharField(
        label="Set to judge", max_length=200, required=False, help_text="Empty: the one named test."
    )
    fold = ColumnField("Fold", "Of a cross-validation.", _BY_NAME)
    picture = ColumnField("Picture", "Its file in the ZIP, or its perceptual hash.")

    def offer_columns(self, table: Any, truth: str) -> bool:
        """Make the table's columns the choices, and the truth's values those for what is positive."""
        from surveillance.stats.validation.sheet import headings_of
        from surveillance.stats.validation.table import values_of

        if not (headings := headings_of(table)):
            return False
        for field in self.fields.values():
            if isinstance(field, ColumnField | ColumnsField):
                field.choices = [*field.choices, *zip(headings, headings, strict=True)]  # type: ignore[misc]
        positive = self.fields["positive"]
        assert isinstance(positive, ColumnsField)
        positive.choices = []
        try:
            positive.choices = [(value, value) for value in values_of(table, truth)] if truth in headings else []
        except TableError as error:
            positive.help_text = f"No values can be offered: {error}."
        return True

    def groups(self) -> Iterator[tuple[str, bool, Sequence[forms.BoundField]]]:
        """Each with whether it is open."""
        for place, (title, names) in enumerate(GROUPS.items()):
            shown = [self[name] for name in names if name != "positive" or self["truth"].value()]
            yield title, not place or any(field.value() or field.errors for field in shown), shown

    def clean_cutoffs(self) -> list[float]:
        words = self.cleaned_data["cutoffs"].replace(";", " ").split()
        try:
            return [float(word.rstrip(",").replace(",", ".")) for word in words]
        except ValueError:
            raise ValidationError("Enter numbers with spaces between them, such as 0.5 3.25.") from None

    def choices(self) -> dict[str, Any]:
        return {field.name: self.cleaned_data[field.name] for field in fields(Design)}


class SampleSizeForm(forms.Form):
    expected = PercentField(label="Sensitivity today, %", initial=80, min_value=0.1, max_value=99.9)
    hoped = PercentField(label="Sensitivity to show, %", initial=90, min_value=0.1, max_value=99.9)
    power = PercentField(label="Power, %", initial=90, min_value=50, max_value=99.9)
    prevalence = PercentField(label="Cases that are positive, %", initial=50, min_value=0.001, max_value=100)
    dropout = PercentField(label="Cases lost, %", initial=20, min_value=0, max_value=99)
    cases_a_patient = forms.FloatField(label="Positive cases a patient", initial=1, min_value=1)
    correlation = forms.FloatField(
        initial=0.5, min_value=0, max_value=1, help_text="Between calls on one patient's cases. 1 if they are copies."
    )

    def clean(self) -> None:
        try:
            if not self.errors:
                self.assumptions = Assumptions(**self.cleaned_data)
        except DesignError as error:
            raise ValidationError(error.sentence) from error
