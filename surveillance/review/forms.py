from typing import Any

from django import forms

from surveillance.access.rules import Role
from surveillance.accounts.models import User
from surveillance.analyses.models import Instrument, Span
from surveillance.registry.models import Site, SoftwareVersion
from surveillance.review.choices import Kind
from surveillance.review.drawing import DEFAULT_SIZES

DAY = forms.DateInput({"type": "date"})


class DrawForm(forms.Form):
    versions = forms.ModelMultipleChoiceField(
        SoftwareVersion.objects.all(),
        widget=forms.CheckboxSelectMultiple,
        help_text="Draw the versions that you want to compare together: reviewers then get them shuffled.",
    )
    reviewers = forms.ModelMultipleChoiceField(
        User.objects.filter(role=Role.REVIEWER, is_active=True),
        widget=forms.CheckboxSelectMultiple,
        help_text="One to three people with the role of reviewer. Until the sample ends, they see nothing else here.",
    )
    size = forms.IntegerField()
    site = forms.ModelChoiceField(Site.objects.all(), required=False, empty_label="All my sites")
    span = forms.ChoiceField(choices=[(span.value, span.label.capitalize()) for span in Span])
    since = forms.DateField(label="First day", required=False, widget=DAY)
    until = forms.DateField(label="Last day", required=False, widget=DAY)
    instrument = forms.ModelChoiceField(Instrument.objects.filter(imported=False), required=False, empty_label="Latest")
    seed = forms.IntegerField(
        required=False, help_text="Left empty, it is chosen at random. The same seed draws the same sample again."
    )

    def __init__(self, *arguments: Any, kind: Kind, **options: Any) -> None:
        super().__init__(*arguments, **options)
        size = self.fields["size"]
        size.label, size.initial = f"{'Events' if kind == Kind.CAUSES else 'Frames'} a version", DEFAULT_SIZES[kind]


class DecisionForm(forms.Form):
    lesion = forms.TypedChoiceField(
        label="What do the events show?",
        choices=[
            ("yes", "A lesion: the procedure stays out of the statistics"),
            ("no", "Not a lesion: the procedure counts again"),
        ],
        coerce=lambda value: value == "yes",
        widget=forms.RadioSelect,
    )
    reason = forms.CharField(max_length=1000, help_text="Who looked at it, and what follows. Do not name the patient.")


class ResultsForm(forms.Form):
    version = forms.ModelChoiceField(SoftwareVersion.objects.all(), empty_label=None)
    compared = forms.ModelChoiceField(
        SoftwareVersion.objects.all(), label="Compared with", required=False, empty_label="No other"
    )
    site = forms.ModelChoiceField(Site.objects.all(), required=False, empty_label="All my sites")
