from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import QuerySet

from surveillance.analyses.models import Span
from surveillance.analyses.timeline import clock
from surveillance.intake.forms import ReasonForm
from surveillance.intake.models import HIGHEST_BOWEL_PREP, YEAR_S, Examination, HoldKind, PartsDecision, Procedure
from surveillance.intake.worklist_columns import finding_of
from surveillance.pages.forms import LocalTimeField
from surveillance.pages.imports import ImportForm
from surveillance.registry.models import Room

MOST_SHIFT_MINUTES = YEAR_S // 60
NEARBY = timedelta(hours=3)
FINDINGS: dict[str, tuple[str, dict[str, Any]]] = {
    "polyp_free": ("A colonoscopy with no lesion", {"polyp_free": "yes", "colonoscopy": True}),
    "lesion": ("A lesion was found", {"polyp_free": "no"}),
    "other": ("Not a colonoscopy", {"colonoscopy": False}),
    "unknown": ("Not known", {"polyp_free": "unknown"}),
    "worklist": ("Drop what people stated, and follow the worklist", {"follow_worklist": True}),
}
DECISIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "set_aside": ("Set it aside: it must not count", {"set_aside": True}),
    "take_back": ("Take it back from being set aside", {"set_aside": False}),
    "one_patient": ("It shows one patient, and is no copy", {"one_patient": True}),
    **{value: (str(label), {"parts": value}) for value, label in PartsDecision.choices},
    "again": ("Analyse it again", {"analyze_again": True}),
}


def _choice(label: str, options: dict[str, tuple[str, dict[str, Any]]]) -> forms.ChoiceField:
    choices = [("", "No change"), *((name, text) for name, (text, _) in options.items())]
    return forms.ChoiceField(label=label, choices=choices, required=False)


class EntryField(forms.ModelChoiceField[Examination]):
    def label_from_instance(self, entry: Examination) -> str:
        return f"{entry.started_at.astimezone(entry.room.site.zone):%Y-%m-%d %H:%M}: {finding_of(entry)}"


class FixForm(ReasonForm):
    """Whatever is left empty stays as it is."""

    finding = _choice("Finding", FINDINGS)
    by_pathology = forms.BooleanField(label="This finding comes from pathology", required=False)
    examination = EntryField(
        Examination.objects.none(), label="Worklist entry", required=False, empty_label="No change"
    )
    started_at = LocalTimeField(label="Start time", required=False, help_text="On the site's clock.")
    shift_minutes = forms.FloatField(
        label="Shift the time by (minutes)",
        required=False,
        min_value=-MOST_SHIFT_MINUTES,
        max_value=MOST_SHIFT_MINUTES,
        help_text="For a recorder whose clock was wrong. Negative makes it earlier.",
    )
    room = forms.ModelChoiceField(Room.objects.filter(retired=False), required=False, empty_label="No change")
    endoscopist = forms.CharField(required=False, max_length=200, help_text="Only a pseudonym is kept.")
    bowel_prep = forms.IntegerField(
        label="Bowel preparation (Boston score)", required=False, min_value=0, max_value=HIGHEST_BOWEL_PREP
    )
    decision = _choice("The recording", DECISIONS)
    field_order = [
        *("finding", "by_pathology", "decision", "examination", "started_at", "shift_minutes", "room"),
        *("endoscopist", "bowel_prep"),
    ]

    def __init__(self, *args: Any, procedures: Sequence[Procedure], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        entries = self.fields["examination"]
        if len(procedures) == 1 and isinstance(entries, EntryField):
            entries.queryset = _entries_near(procedures[0])
        else:
            del self.fields["examination"], self.fields["started_at"]

    def clean(self) -> None:
        if self.cleaned_data.get("by_pathology") and self.cleaned_data.get("finding") not in ("polyp_free", "lesion"):
            self.add_error("finding", "Say what pathology found.")

    def values(self) -> dict[str, Any]:
        """The arguments of `inbox.fix`."""
        given = {name: value for name, value in self.cleaned_data.items() if value or type(value) is int}
        for name, options in (("finding", FINDINGS), ("decision", DECISIONS)):
            if name in given:
                chosen = options[str(given.pop(name))][1]
                given |= chosen
        return given


def _entries_near(procedure: Procedure) -> QuerySet[Examination]:
    if procedure.started_at is None or procedure.ended_at is None:
        return Examination.objects.none()
    around = (procedure.started_at - NEARBY, procedure.ended_at + NEARBY)
    return Examination.objects.filter(room=procedure.room_id, started_at__range=around).order_by("started_at")


class OffsetField(forms.DurationField):
    """A time into a procedure, typed as 6:30 or as seconds."""

    default_error_messages = {"invalid": "Write it as minutes and seconds, such as 6:30."}
    widget = forms.TextInput({"placeholder": "m:ss", "autocomplete": "off"})

    def prepare_value(self, value: Any) -> Any:
        return clock(value) if isinstance(value, float) else value

    def clean(self, value: Any) -> float | None:
        length = super().clean(value)
        return None if length is None else float(length.total_seconds())


class WithdrawalForm(forms.Form):
    start_s = OffsetField(label="Withdrawal starts at", required=False)
    end_s = OffsetField(label="Withdrawal ends at", required=False, help_text="Left empty, it ends with the procedure.")


class SplitForm(ReasonForm):
    at_s = OffsetField(label="The next patient starts at")
    field_order = ["at_s"]


class HoldForm(ReasonForm):
    kind = forms.ChoiceField(label="Held for", choices=HoldKind.choices)
    field_order = ["kind"]


class OptOutForm(forms.Form):
    confirmed = forms.BooleanField(label="The patient has opted out, and I understand that this cannot be undone")


class CountsForm(ImportForm):
    instrument = forms.CharField(
        label="Measured with",
        max_length=200,
        help_text="The method and its version. Its counts are compared only with others under the same name.",
    )
    span = forms.ChoiceField(label="Counted over the", choices=Span.choices)
