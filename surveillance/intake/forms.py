from django import forms

from surveillance.intake.models import Source, StoragePolicy
from surveillance.pages.forms import LocalTimeField
from surveillance.registry.models import Room

SOURCE_FIELDS = [
    "name",
    "room",
    "folder",
    "polyp_free_only",
    "scan_every_minutes",
    "settle_s",
    "clock_ahead_s",
    "silent_after_hours",
]
POLICY_FIELDS = ["keep_days", "keep_excluded_days", "reserve_gb"]


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=500, help_text="Kept in the audit trail, so name no patient.")


class SourceForm(forms.ModelForm[Source]):
    class Meta:
        model = Source
        fields = SOURCE_FIELDS
        help_texts = {
            "folder": "A full path on this server, or s3://bucket/folder. Subfolders are read too; nothing is changed."
        }


class SourceChangeForm(SourceForm):
    reason = forms.CharField(max_length=500, required=False)

    class Meta(SourceForm.Meta):
        fields = [*SOURCE_FIELDS, "retired"]


class PolicyForm(forms.ModelForm[StoragePolicy]):
    class Meta:
        model = StoragePolicy
        fields = POLICY_FIELDS


class UploadForm(forms.Form):
    """The page's script sends these to the API with each file."""

    room = forms.ModelChoiceField(Room.objects.filter(retired=False))
    started_at = LocalTimeField(
        label="Start time",
        required=False,
        help_text="On the site's clock, for one recording. Left empty, it is read from the file or its name.",
    )
    polyp_free = forms.BooleanField(label="These are colonoscopies with no lesion seen", required=False)
