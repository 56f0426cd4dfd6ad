from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.utils import timezone

from surveillance.pages.forms import LocalTimeField
from surveillance.pages.imports import ImportForm
from surveillance.registry.kinds import Kind
from surveillance.registry.models import Deployment, Room, SoftwareVersion, Unit

ROOMS = Room.objects.filter(retired=False, site__retired=False)
VERSIONS = SoftwareVersion.objects.filter(retired=False)
ON_THE_CLOCK = "On the site's own clock."


def time_zones() -> list[tuple[str, str]]:
    names = sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))
    return [("", "Choose…"), *((name, name.replace("_", " ")) for name in [*names, "UTC"])]


def record_form(kind: Kind, *, adding: bool) -> type[forms.ModelForm[Any]]:
    extra: dict[str, forms.Field] = {}
    if kind.noun == "site":
        extra["time_zone"] = forms.CharField(
            widget=forms.Select(choices=time_zones()), help_text=kind.field("time_zone").help_text
        )
    if kind.noun == "site" and adding:
        extra["room_names"] = forms.CharField(
            label="Rooms",
            required=False,
            widget=forms.Textarea,
            max_length=5000,
            help_text="One a line, as the endoscopy reporting system names them.",
        )
    if not adding:
        extra["reason"] = forms.CharField(label="Reason for the change", required=False, max_length=1000)
    base = type("RecordForm", (forms.ModelForm,), extra)
    return forms.modelform_factory(kind.model, base, kind.fields)


class RemovalForm(forms.Form):
    reason = forms.CharField(required=False, max_length=1000)


class DetectorForm(forms.Form):
    vendor = forms.CharField(max_length=200, help_text="A vendor, product or version that is registered is reused.")
    product = forms.CharField(max_length=200)
    version = forms.CharField(label="Software version", max_length=100)
    udi_di = SoftwareVersion._meta.get_field("udi_di").formfield()
    draws_graphics = SoftwareVersion._meta.get_field("draws_graphics").formfield()
    unit = forms.CharField(label="Serial number", max_length=100)
    room = forms.ModelChoiceField(ROOMS)
    started_at = LocalTimeField(
        label="Running there since", help_text=f"{ON_THE_CLOCK} Recordings from before this have no version."
    )


class NotesForm(forms.Form):
    change_control_reference = Deployment._meta.get_field("change_control_reference").formfield()
    reason = forms.CharField(required=False, max_length=1000)


class DeployForm(NotesForm):
    unit = forms.ModelChoiceField(Unit.objects.filter(retired=False))
    version = forms.ModelChoiceField(VERSIONS)
    room = forms.ModelChoiceField(ROOMS)
    mode = Deployment._meta.get_field("mode").formfield()
    started_at = LocalTimeField(label="From", help_text=ON_THE_CLOCK)
    ended_at = LocalTimeField(label="Until", required=False)

    field_order = ["unit", "version", "room", "mode", "started_at", "ended_at"]


class CorrectionForm(DeployForm):
    unit = None  # type: ignore[assignment]
    version = forms.ModelChoiceField(SoftwareVersion.objects.all())
    room = forms.ModelChoiceField(Room.objects.all())
    reason = forms.CharField(max_length=1000, help_text="Why the record was wrong.")

    field_order = ["started_at", "ended_at", "version", "room", "mode"]


class RunningUnits(forms.ModelMultipleChoiceField[Deployment]):
    """Offers the deployments that have not ended, and gives their units."""

    widget = forms.CheckboxSelectMultiple

    def __init__(self) -> None:
        super().__init__(Deployment.objects.none(), label="Units")

    def label_from_instance(self, deployment: Deployment) -> str:
        return f"{deployment.unit}: version {deployment.version.name}, {deployment.room}"

    def clean(self, value: Any) -> list[Unit]:  # type: ignore[override]
        return list(dict.fromkeys(deployment.unit for deployment in super().clean(value)))


class UnitsForm(NotesForm):
    """What happened to some units, and when."""

    units = RunningUnits()
    at = LocalTimeField(label="When", help_text=ON_THE_CLOCK)

    field_order = ["units", "version", "mode", "at"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        running = Deployment.objects.at(timezone.now()).order_by("room__site__name", "room__name")
        self.fields["units"].queryset = running  # type: ignore[attr-defined]


class UpgradeForm(UnitsForm):
    version = forms.ModelChoiceField(VERSIONS, label="New version")
    mode = forms.CharField(label="New mode", required=False, max_length=100, help_text="Empty keeps each unit's own.")


class EndForm(UnitsForm):
    change_control_reference = None


class MoveForm(NotesForm):
    """A choice of room for each running unit."""

    at = LocalTimeField(label="When", help_text="On the clock of the site that the unit leaves.")

    def __init__(self, *args: Any, running: list[Deployment], rooms: list[Room], **options: Any) -> None:
        super().__init__(*args, **options)
        self.units = {f"room_{deployment.unit_id}": deployment.unit for deployment in running}
        self.rooms = {str(room.pk): room for room in rooms}
        for name, deployment in zip(self.units, running, strict=True):
            # Every room for every unit of a network would be too long a page.
            near = rooms if len(running) == 1 else [room for room in rooms if room.site_id == deployment.room.site_id]
            others = [(str(room.pk), str(room)) for room in near if room != deployment.room]
            choices = [("", f"Stays in {deployment.room}"), *others]
            self.fields[name] = forms.ChoiceField(label=str(deployment.unit), choices=choices, required=False)
        self.order_fields([*self.units, "at"])

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        values["rooms"] = {unit: self.rooms[pk] for name, unit in self.units.items() if (pk := values.pop(name, ""))}
        if not values["rooms"]:
            raise forms.ValidationError("Choose a new room for at least one unit.")
        return values


class RegistryImportForm(ImportForm):
    reason = forms.CharField(required=False, max_length=1000, help_text="Needed if the table corrects a deployment.")
