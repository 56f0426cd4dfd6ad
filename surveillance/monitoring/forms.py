from typing import TYPE_CHECKING, Any

from django import forms

from surveillance.access.rules import MANAGERS, OFFICERS, Role
from surveillance.accounts.models import User
from surveillance.monitoring.models import Action, Decision, Outcome
from surveillance.pages.signing import SigningForm

if TYPE_CHECKING:
    from django.db.models import Model

ACTION_FIELDS = ["description", "owner", "due_on", "criterion", "check_on"]
DECISION_FIELDS = ["reportable", "rationale", "aware_on", "deadline", "reported_on", "reference"]


def yes_or_no(label: str, yes: str, no: str) -> forms.TypedChoiceField:
    choices = [("True", yes), ("False", no)]
    return forms.TypedChoiceField(label=label, choices=choices, coerce="True".__eq__, widget=forms.RadioSelect)


def _fields_of(model: "type[Model]", names: list[str]) -> dict[str, Any]:
    day = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
    days: dict[str, Any] = {name: day for name in names if name.endswith("_on")}
    return forms.fields_for_model(model, names, widgets=days)


class OwnerForm(forms.Form):
    roles: frozenset[Role] = OFFICERS

    def __init__(self, *args: Any, site_id: int, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["owner"] = forms.ModelChoiceField(User.objects.responsible_for(site_id, self.roles))


class ActionForm(OwnerForm):
    roles = MANAGERS

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields = _fields_of(Action, ACTION_FIELDS) | self.fields


class DecisionForm(forms.Form):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        choice = yes_or_no("Your decision", "Reportable", "Not reportable")
        self.fields = _fields_of(Decision, DECISION_FIELDS) | {"reportable": choice}


class NoteForm(forms.Form):
    text = forms.CharField(label="Add a note", max_length=5000, widget=forms.Textarea, help_text="Name no patient.")


class CompletionForm(forms.Form):
    result = forms.CharField(label="What was done", max_length=2000, widget=forms.Textarea)


class CheckForm(forms.Form):
    effective = yes_or_no("Did it work?", "Effective", "Not effective")
    check_result = forms.CharField(label="What the check showed", max_length=2000, widget=forms.Textarea)


class ClosingForm(SigningForm):
    outcome = forms.ChoiceField(choices=Outcome.choices, widget=forms.RadioSelect)
    closing_reason = forms.CharField(label="Reason", max_length=5000, widget=forms.Textarea)
