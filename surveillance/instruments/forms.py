from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from surveillance.instruments import trials
from surveillance.instruments.registering import WHICH_FILES
from surveillance.pages.signing import SigningForm


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list["UploadedFile[Any]"]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


class RegisterForm(forms.Form):
    name = forms.CharField(max_length=200)
    files = FilesField(help_text=f"From the folder that cadewatch train wrote: {WHICH_FILES}.")  # type: ignore[assignment]
    provenance = forms.CharField(
        label="What it was trained and tested on",
        max_length=2000,
        widget=forms.Textarea,
        help_text="Reports quote this for a detector, so name no patient and no member of staff.",
    )


class TrialForm(forms.Form):
    recordings = forms.IntegerField(
        initial=trials.RECORDINGS,
        min_value=1,
        max_value=trials.MOST_RECORDINGS,
        help_text="Drawn at random, evenly over software versions. Each takes as long as an analysis.",
    )
    seed = forms.IntegerField(
        required=False, min_value=0, max_value=trials.LARGEST_SEED, help_text="The same seed draws the same sample."
    )


class ActivationForm(SigningForm):
    reason = forms.CharField(max_length=1000, widget=forms.Textarea)
