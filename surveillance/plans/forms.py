from django import forms

from surveillance.pages.signing import SigningForm
from surveillance.plans.models import Plan

SettingsForm = forms.modelform_factory(Plan, fields=Plan.SETTINGS)


class PlanForm(SigningForm):
    GROUPS = {
        "Watching": Plan.SETTINGS[:7],
        "Judging an upgrade": Plan.SETTINGS[7:10],
        "Handling alerts": Plan.SETTINGS[10:],
    }

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names]) for title, names in self.GROUPS.items()]


PlanForm.base_fields = forms.fields_for_model(Plan, [*Plan.SETTINGS, "reason"]) | PlanForm.base_fields


class PeriodForm(forms.Form):
    since = forms.DateField(
        label="Propose from another day", required=False, widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d")
    )

    def clean_since(self) -> object:
        since = self.cleaned_data["since"]
        if since and not 2000 <= since.year < 2200:
            raise forms.ValidationError("Give a day from the year 2000 on, and before 2200.")
        return since


class BaselineForm(SigningForm):
    seen = forms.CharField(widget=forms.HiddenInput)
    reason = forms.CharField(
        required=False,
        max_length=2000,
        widget=forms.Textarea,
        help_text="Why this period is usual for the unit. It is required where a baseline is replaced.",
    )
