from typing import Any

from django import forms

from reports.models import Outcome, Paper, Schedule, Signers
from reports.orders import LONGEST_TEXT
from surveillance.accounts.models import User
from surveillance.analyses.models import Instrument, Span
from surveillance.intake.forms import ReasonForm
from surveillance.pages.signing import SigningForm
from surveillance.registry.models import Product, Site, SoftwareVersion

FOR_THE_VENDOR = "The vendor reads this: name no patient, endoscopist, day, serial number or other vendor."


def month_field(label: str, **options: Any) -> forms.DateField:
    widget = forms.DateInput({"type": "month", "placeholder": "2026-03"}, format="%Y-%m")
    invalid = {"invalid": "Give a month, such as 2026-03."}
    return forms.DateField(label=label, input_formats=["%Y-%m"], widget=widget, error_messages=invalid, **options)


def day_field(label: str) -> forms.DateField:
    return forms.DateField(label=label, widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"))


def text_field(label: str, help_text: str = "", *, required: bool = True) -> forms.CharField:
    return forms.CharField(
        label=label, help_text=help_text, required=required, max_length=LONGEST_TEXT, widget=forms.Textarea
    )


class IssueForm(forms.Form):
    """How a report is issued. A subclass adds what it is about, which comes first."""

    conclusion = text_field("Conclusion", f"In your own words; it is printed. {FOR_THE_VENDOR}", required=False)
    paper = forms.ChoiceField(choices=Paper.choices)
    signers = forms.TypedChoiceField(label="Signed by", choices=Signers.choices, coerce=int)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.order_fields([name for name in self.fields if name not in IssueForm.base_fields])


class NewForm(IssueForm):
    internal = forms.BooleanField(
        label="Keep it internal",
        required=False,
        help_text="It then goes to no vendor, and quotes alerts, their actions and their charts in full.",
    )


def _instrument() -> "forms.ModelChoiceField[Instrument]":
    return forms.ModelChoiceField(Instrument.objects.all(), required=False, empty_label="Latest")


class SelectingForm(NewForm):
    site = forms.ModelChoiceField(Site.objects.all(), required=False, empty_label="All sites that I may see")
    span = forms.ChoiceField(
        choices=[("", "As in the plan"), *((span.value, span.label.capitalize()) for span in Span)], required=False
    )
    instrument = _instrument()


class PeriodicForm(SelectingForm):
    product = forms.ModelChoiceField(Product.objects.all())
    first_month = month_field("First month")
    last_month = month_field("Last month")
    field_order = ["product", "first_month", "last_month", "site", "span", "instrument"]


class ComparisonForm(SelectingForm):
    reference = forms.ModelChoiceField(SoftwareVersion.objects.all(), label="Reference version")
    compared = forms.ModelChoiceField(SoftwareVersion.objects.all(), label="Compared version")
    field_order = ["reference", "compared", "site", "span", "instrument"]


class RedraftForm(IssueForm):
    instrument = _instrument()


class CorrectionForm(RedraftForm):
    correction = text_field("What was wrong", f"Page one of the correction says this. {FOR_THE_VENDOR}")
    field_order = ["correction"]


class SignForm(SigningForm):
    sha256 = forms.CharField(widget=forms.HiddenInput)


class ScheduleForm(forms.Form):
    product = forms.ModelChoiceField(Product.objects.all())
    site = forms.ModelChoiceField(Site.objects.all(), required=False, empty_label="All sites that I may see")
    months = forms.TypedChoiceField(label="Every", choices=Schedule.Every.choices, coerce=int, initial=3)
    next_month = month_field("First month of the next report", help_text="It is drafted a week after its period ends.")
    paper = forms.ChoiceField(choices=Paper.choices)
    signers = forms.TypedChoiceField(label="Signed by", choices=Signers.choices, coerce=int)
    paused = forms.BooleanField(required=False)


class GroundsForm(forms.Form):
    grounds = text_field("Grounds", "Which figure or finding you dispute, and why.")


class AssignForm(ReasonForm):
    owner = forms.ModelChoiceField(User.objects.none(), empty_label=None)
    due_on = day_field("Answer due")
    field_order = ["owner", "due_on"]


class OutcomeForm(SigningForm):
    outcome = forms.ChoiceField(choices=Outcome.choices, widget=forms.RadioSelect)
    answer = text_field("Answer", FOR_THE_VENDOR)


class ExportForm(forms.Form):
    first_day = day_field("From (UTC)")
    last_day = day_field("To (UTC)")


class CheckForm(forms.Form):
    file = forms.FileField(label="Report or export", widget=forms.FileInput({"accept": ".pdf,.zip"}))


class SealForm(forms.Form):
    file = forms.FileField(
        label="PKCS#12 file",
        required=False,
        widget=forms.FileInput({"accept": ".p12,.pfx"}),
        help_text="Your organisation's key and certificate.",
    )
    passphrase = forms.CharField(required=False, strip=False, widget=forms.PasswordInput({"autocomplete": "off"}))
    generate = forms.BooleanField(label="Generate a new key instead", required=False)
    reason = forms.CharField(max_length=1000)
