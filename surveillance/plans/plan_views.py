from django.db.models import Exists, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from audit.signatures import signatures_of
from surveillance.access.rules import OFFICERS, STAFF, Rule, only
from surveillance.access.scopes import get_visible
from surveillance.pages.details import detail_page
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link, permitted
from surveillance.pages.lists import Column, Table, itself, list_page
from surveillance.pages.values import Badge
from surveillance.plans.forms import PlanForm, SettingsForm
from surveillance.plans.models import Plan
from surveillance.plans.outlook import promises
from surveillance.plans.plans import MEANING, draft_plan, offered_plan, plans_in_force, sign_plan
from surveillance.registry.models import Site

IN_FORCE, SUPERSEDED = Badge("In force", "good"), Badge("Superseded")


def signing_link(site_id: int, label: str) -> Link:
    return Link(label, reverse("plans:sign", args=[site_id]))


@Rule(STAFF)
def plans(request: HttpRequest) -> HttpResponse:
    in_force = plans_in_force().filter(site=OuterRef("pk"))
    sites = Site.objects.filter(retired=False).annotate(
        **{f"plan_{name}": Subquery(in_force.values(name)) for name in ("pk", "number", "signed_at")}
    )
    columns = [
        Column("Site", itself),
        Column("State", lambda site: IN_FORCE if site.plan_pk else Badge("No plan: nothing is watched", "bad")),
        Column("Plan", lambda s: s.plan_pk and Link(f"Plan {s.plan_number}", reverse("plans:plan", args=[s.plan_pk]))),
        Column("Signed", "plan_signed_at"),
        Column(
            "Next step",
            lambda s: permitted(request, [signing_link(s.pk, "Revise" if s.plan_pk else "Review and sign a plan")]),
        ),
    ]
    return list_page(
        request,
        "Plans",
        sites,
        columns,
        actions=[Link("Baselines", reverse("plans:baselines"))],
        intro="A site's plan fixes beforehand what is watched and what counts as a change. A quality officer signs it.",
        empty="Add a site first.",
    )


@Rule(STAFF)
def plan(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(Plan, request.user, pk=pk)
    versions = shown.site.plans.select_related("site").annotate(
        in_force=Exists(plans_in_force().filter(pk=OuterRef("pk")))
    )
    columns = [
        Column("Plan", itself),
        Column("State", lambda one: IN_FORCE if one.in_force else SUPERSEDED),
        Column("Signed", lambda one: one.signed_at.astimezone(shown.site.zone)),
        Column("Reason", "reason"),
    ]
    return detail_page(
        request,
        shown,
        {},
        actions=[signing_link(shown.site_id, "Revise")],
        template="plans/plan.html",
        badge=IN_FORCE if plans_in_force().filter(pk=pk).exists() else SUPERSEDED,
        promises=promises(shown),
        signatures=signatures_of(Plan, [pk]),
        table=Table(columns, versions[:50]),
    )


@only(OFFICERS)
def sign(request: HttpRequest, site_id: int) -> HttpResponse:
    site = get_visible(Site, request.user, pk=site_id)
    offered = offered_plan(site)

    def act(form: PlanForm) -> Plan:
        settings = {name: value for name, value in form.cleaned_data.items() if name != "password"}
        return sign_plan(form.signer(request), site, **settings)

    form = bind(PlanForm, request, initial=offered.settings)
    form.fields["reason"].required = offered.number > 1
    return form_page(
        request,
        f"Sign plan {offered.number} of {site}",
        form,
        act,
        submit="Sign the plan",
        done="The plan is signed and in force.",
        template="plans/sign.html",
        intro="Each setting is offered with its reason. Once signed, a plan never changes: a new one replaces it.",
        site=site,
        meaning=MEANING,
        back=reverse("plans:plans"),
    )


@only(OFFICERS)
def outlook(request: HttpRequest, site_id: int) -> HttpResponse:
    """What the settings in the form would buy."""
    site = get_visible(Site, request.user, pk=site_id)
    form = SettingsForm(request.GET)
    sentences = promises(draft_plan(site, **form.cleaned_data)) if form.is_valid() else []
    return render(request, "plans/promises.html", {"promises": sentences, "errors": [f for f in form if f.errors]})
