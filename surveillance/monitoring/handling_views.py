from collections.abc import Callable
from typing import Any, TypeVar

from django.forms import BaseForm, model_to_dict
from django.http import HttpRequest, HttpResponse

from surveillance.access.rules import MANAGERS, OFFICERS, only, signed_in
from surveillance.access.scopes import get_visible
from surveillance.monitoring import forms, handling
from surveillance.monitoring.models import Action, Alert, Kind
from surveillance.pages.forms import bind, form_page

F = TypeVar("F", bound=BaseForm)


@only(OFFICERS)
def take_up(request: HttpRequest, pk: int) -> HttpResponse:
    alert = get_visible(Alert, request.user, pk=pk)
    form = bind(forms.OwnerForm, request, site_id=alert.site_id, initial={"owner": request.user})
    title, submit = ("Hand over", "Hand over") if alert.owner_id else ("Take up the alert", "Start the investigation")
    return _step(request, alert, title, form, lambda values: handling.take_up(alert, **values), submit=submit)


@only(MANAGERS)
def add_note(request: HttpRequest, pk: int) -> HttpResponse:
    alert, user = get_visible(Alert, request.user, pk=pk), signed_in(request)
    form = bind(forms.NoteForm, request)
    return _step(request, alert, "Add a note", form, lambda values: handling.add_note(alert, user, **values))


@only(OFFICERS)
def add_action(request: HttpRequest, pk: int) -> HttpResponse:
    alert = get_visible(Alert, request.user, pk=pk)
    form = bind(forms.ActionForm, request, site_id=alert.site_id, initial={"owner": request.user})
    return _step(request, alert, "Plan a corrective action", form, lambda values: handling.add_action(alert, **values))


@only(MANAGERS)
def complete_action(request: HttpRequest, pk: int) -> HttpResponse:
    action, form = get_visible(Action, request.user, pk=pk), bind(forms.CompletionForm, request)
    return _step(
        request,
        action.alert,
        "Record the action as done",
        form,
        lambda values: handling.complete_action(action, **values),
        intro=action.description,
    )


@only(OFFICERS)
def check_action(request: HttpRequest, pk: int) -> HttpResponse:
    action, form = get_visible(Action, request.user, pk=pk), bind(forms.CheckForm, request)
    return _step(
        request,
        action.alert,
        "Check the action's effect",
        form,
        lambda values: handling.check_action(action, **values),
        intro=f"The criterion: {action.criterion}",
    )


@only(OFFICERS)
def decide(request: HttpRequest, pk: int) -> HttpResponse:
    alert, user = get_visible(Alert, request.user, pk=pk), signed_in(request)
    last = alert.decisions.first()
    initial = model_to_dict(last) if last else {"aware_on": alert.raised_at.astimezone(alert.site.zone).date()}
    return _step(
        request,
        alert,
        "Decide on reportability",
        bind(forms.DecisionForm, request, initial=initial),
        lambda values: handling.decide(alert, user, **values),
        intro="The decision is yours: cadewatch keeps it, with its reasons, and counts the days that you choose.",
    )


@only(OFFICERS)
def close(request: HttpRequest, pk: int) -> HttpResponse:
    alert, form = get_visible(Alert, request.user, pk=pk), bind(forms.ClosingForm, request)
    # No field of the form, which after a refusal would send the old hash back under the new figures.
    seen = request.POST.get("sha256", "")
    return _step(
        request,
        alert,
        "Close the alert",
        form,
        lambda values: handling.close_alert(
            form.signer(request), alert, values["outcome"], values["closing_reason"], seen
        ),
        submit="Sign and close",
        done="The alert is closed and signed.",
        template="monitoring/close.html",
        obstacles=handling.obstacles_to_closing(alert),
        meaning=handling.MEANING,
        record=alert,
        shift=alert.kind in (Kind.RISE, Kind.FALL, Kind.QUALITY),
    )


def _step(
    request: HttpRequest, alert: Alert, title: str, form: F, act: Callable[[dict[str, Any]], object], **context: Any
) -> HttpResponse:
    def then_back(valid: F) -> Alert:
        act(valid.cleaned_data)
        return alert

    return form_page(
        request, title, form, then_back, kind=f"{alert}. {alert.title}", back=alert.get_absolute_url(), **context
    )
