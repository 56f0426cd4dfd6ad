from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from surveillance.access.rules import MANAGERS, only
from surveillance.access.scopes import get_visible, visible
from surveillance.intake import corrections
from surveillance.intake.forms import ReasonForm
from surveillance.intake.models import Procedure
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link
from surveillance.registry.models import SoftwareVersion


class ReplayForm(ReasonForm):
    original = forms.ModelChoiceField(
        Procedure.objects.all(),
        required=False,
        widget=forms.NumberInput,
        label="The original procedure's number",
        error_messages={"invalid_choice": "There is no procedure with that number."},
    )
    version = forms.ModelChoiceField(SoftwareVersion.objects.all(), required=False, label="Played through version")
    field_order = ["original", "version"]

    def __init__(self, *args: Any, procedure: Procedure) -> None:
        super().__init__(*args)
        self.initial = {"original": procedure.replay_of_id, "version": procedure.replay_version_id}
        for name in self.field_order or ():
            self.fields[name].required = procedure.replay_of_id is None


def links(procedure: Procedure) -> list[Link]:
    label = "Correct the replay" if procedure.replay_of_id else "Mark as a replay"
    return [Link(label, reverse("drift:mark-replay", args=[procedure.pk]))]


def relatives(request: HttpRequest, procedure: Procedure) -> dict[str, Any] | None:
    replays = list(visible(procedure.replays.select_related("replay_version__product"), request.user))
    original = visible(Procedure, request.user).filter(pk=procedure.replay_of_id or 0).first()
    return {"replays": replays, "original": original} if replays or procedure.replay_of_id else None


@only(MANAGERS)
def mark(request: HttpRequest, pk: int) -> HttpResponse:
    procedure = get_visible(Procedure, request.user, pk=pk)

    def act(form: ReplayForm) -> Procedure:
        corrections.mark_replay(procedure, **form.cleaned_data)
        return procedure

    return form_page(
        request,
        "Mark as a replay",
        bind(ReplayForm, request, procedure=procedure),
        act,
        kind=str(procedure),
        intro="A replay is an earlier procedure's video, played through a device and recorded again. It enters paired"
        f" comparisons only.{' Empty both fields to say that this is none.' if procedure.replay_of_id else ''}",
        back=procedure.get_absolute_url(),
    )
