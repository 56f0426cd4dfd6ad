import hashlib
from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from surveillance.access.rules import ADMINISTRATORS, STAFF, Rule, only, signed_in
from surveillance.access.scopes import get_visible
from surveillance.pages.details import detail_page
from surveillance.pages.filters import Filters
from surveillance.pages.forms import bind, choosable, form_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, Table, list_page
from surveillance.pages.previews import rehearse
from surveillance.registry import columns, deployments, forms
from surveillance.registry.models import Deployment, Site
from surveillance.registry.naming import register_detector
from surveillance.registry.signals import DeploymentChange

CHANGING = only(ADMINISTRATORS)
MOST_MOVES_OFFERED = 100


class DeploymentFilters(Filters):
    class Meta:
        model = Deployment
        fields = ["unit", "version", "room"]


@Rule(STAFF)
def all_deployments(request: HttpRequest) -> HttpResponse:
    rows, actions = Deployment.objects.named(), [Link("Put a unit into service", reverse("registry:deploy"))]
    return list_page(
        request, "Deployments", rows, columns.DEPLOYMENT_COLUMNS, filters=DeploymentFilters, actions=actions
    )


@Rule(STAFF)
def deployment(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(Deployment.objects.named(), request.user, pk=pk)
    facts = {column.heading: column.of(shown) for column in columns.DEPLOYMENT_COLUMNS}
    facts |= {"From": columns.started(shown).label, "Change-control reference": shown.change_control_reference}
    return detail_page(request, shown, facts, actions=[Link("Correct", reverse("registry:correct", args=[pk]))])


@only(ADMINISTRATORS, all_sites=True)
def detector(request: HttpRequest) -> HttpResponse:
    return form_page(
        request,
        "Register a detector",
        bind(forms.DetectorForm, request),
        lambda form: register_detector(**form.cleaned_data),
        submit="Register",
        done="The detector is registered.",
        back=reverse("registry:unit-list"),
    )


def _change_page(
    request: HttpRequest, title: str, form: Form, use_case: Callable[..., DeploymentChange], **context: Any
) -> HttpResponse:
    def act(form: Form) -> Any:
        change = deployments.within_sites(signed_in(request), partial(use_case, **form.cleaned_data))
        if change.effects:
            messages.info(request, f"{change.summary()}.")
        units = {deployment.unit for deployment in change.deployments}
        return units.pop() if len(units) == 1 else reverse("registry:unit-list")

    return form_page(
        request, title, form, act, submit=title, done="Recorded.", back=reverse("registry:unit-list"), **context
    )


def _asked_for(request: HttpRequest) -> list[Deployment]:
    """The running deployments of the units that the address names."""
    return [each for each in columns.running(request) if str(each.unit_id) in request.GET.getlist("unit")]


@CHANGING
def deploy(request: HttpRequest) -> HttpResponse:
    form = bind(forms.DeployForm, request, initial=request.GET.dict())
    return _change_page(request, "Put into service", form, deployments.deploy)


@CHANGING
def upgrade(request: HttpRequest) -> HttpResponse:
    form = bind(
        forms.UpgradeForm, request, initial={"units": _asked_for(request), "version": request.GET.get("version")}
    )
    return _change_page(
        request, "Record an upgrade", form, deployments.record_upgrade, template="registry/upgrade.html"
    )


@CHANGING
def roll_back(request: HttpRequest) -> HttpResponse:
    form = bind(forms.UnitsForm, request, initial={"units": _asked_for(request)})
    intro = "Each unit goes back to the version that it ran before its present one."
    return _change_page(request, "Roll back", form, deployments.roll_back, intro=intro)


@CHANGING
def move(request: HttpRequest) -> HttpResponse:
    everywhere, site = columns.running(request), request.GET.get("site")
    if not request.GET and everywhere.count() > MOST_MOVES_OFFERED:
        sites = Site.objects.filter(pk__in=everywhere.values("room__site"))
        choice = Column("Choose the site", lambda one: Link(str(one), f"?site={one.pk}"))
        return render(request, "pages/list.html", {"title": "Move to another room", "table": Table([choice], sites)})
    ordered = everywhere.order_by("room__site__name", "room__name")
    running = _asked_for(request) or [one for one in ordered if site in (None, str(one.room.site_id))]
    form = bind(forms.MoveForm, request, running=running, rooms=list(choosable(forms.ROOMS, request.user)))
    intro = "To move a unit to another site, start from the unit's own page." if len(running) > 1 else ""
    return _change_page(request, "Move to another room", form, deployments.move, intro=intro)


@CHANGING
def end(request: HttpRequest) -> HttpResponse:
    form = bind(forms.EndForm, request, initial={"units": _asked_for(request)})
    return _change_page(request, "Take out of service", form, deployments.take_out_of_service)


@CHANGING
def correct(request: HttpRequest, pk: int) -> HttpResponse:
    """The first submission previews. The second saves, provided that it is the one that was previewed."""
    wrong = get_visible(Deployment.objects.named(), request.user, pk=pk)
    zone = wrong.room.site.zone
    initial = {name: getattr(wrong, name) for name in ("version", "room", "mode", "change_control_reference")}
    for name in ("started_at", "ended_at"):
        at = getattr(wrong, name)
        initial[name] = at and at.astimezone(zone).replace(tzinfo=None, second=0, microsecond=0)
    context = {
        "submit": "Preview",
        "kind": "Correct a deployment",
        "intro": "A date that it shares with the unit's previous or next deployment moves for both.",
        "back": wrong.get_absolute_url(),
    }

    def act(form: Form) -> Any:
        # Only what was edited: the form shows times to the minute, and the record may hold seconds.
        edited = {name: form.cleaned_data[name] for name in form.changed_data}
        correction = partial(
            deployments.within_sites, signed_in(request), partial(deployments.correct, wrong, **edited)
        )
        fingerprint = hashlib.sha256(repr([field.data for field in form]).encode()).hexdigest()
        if request.POST.get("confirm") == fingerprint:
            correction()
            return wrong.unit
        change = rehearse(correction)
        table = Table(columns.DEPLOYMENT_COLUMNS, sorted(change.deployments, key=lambda each: each.started_at))
        preview = {"table": table, "effects": change.effects_by_kind().items(), "fingerprint": fingerprint}
        return render(request, "registry/correct.html", {"title": str(wrong), "form": form, **context, **preview})

    form = bind(forms.CorrectionForm, request, initial=initial)
    return form_page(request, str(wrong), form, act, done="The deployment is corrected.", **context)
