from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html

from surveillance.access.rules import OVERSEERS, STAFF, Rule, signed_in
from surveillance.access.scopes import visible
from surveillance.monitoring import alert_views
from surveillance.monitoring.dashboard import STATES, UnitState, needs, unit_states
from surveillance.pages.forms import limit_choices
from surveillance.pages.layout import Link, Need
from surveillance.pages.lists import PAGE_SIZE, Column, Table
from surveillance.pages.values import show, subtitled
from surveillance.registry.models import Site
from surveillance.stats.wording import figure

MOST_ALERTS = 8
PANEL_UNITS = 8
SPARK_WIDTH, SPARK_HEIGHT = 110, 26


class UnitFilters(forms.Form):
    site = forms.ModelChoiceField(Site.objects.all(), required=False, empty_label="All")
    state = forms.ChoiceField(required=False, choices=[("", "All"), *((key, one.text) for key, one in STATES.items())])

    def narrow(self, units: list[UnitState]) -> list[UnitState]:
        if not self.is_valid():
            return []
        site, state = self.cleaned_data["site"], self.cleaned_data["state"]
        return [one for one in units if (site is None or one.site == site.pk) and state in ("", one.state)]


def trend(unit: UnitState) -> str | None:
    """Its latest procedures against its baseline, which is the dashed line."""
    if not unit.trend:
        return None
    scale, step = (SPARK_HEIGHT - 2) / max(2, *unit.trend), SPARK_WIDTH / max(len(unit.trend) - 1, 1)
    points = " ".join(f"{n * step:.1f},{SPARK_HEIGHT - 1 - ratio * scale:.1f}" for n, ratio in enumerate(unit.trend))
    return format_html(
        '<span class="trend"><svg width="{0}" height="{1}" aria-hidden="true"><path d="M0 {2}H{0}"/>'
        '<polyline points="{3}"/></svg> {4} × baseline</span>',
        *(SPARK_WIDTH, SPARK_HEIGHT, f"{SPARK_HEIGHT - 1 - scale:.1f}", points, figure(unit.latest_ratio, 1)),
    )


def standing(unit: UnitState) -> str:
    alerts = [Link(f"Alert {pk}", reverse("monitoring:alert", args=[pk])) for pk in unit.alerts]
    return format_html("{} {}", show(unit.badge), show(alerts) if alerts else "")


COLUMNS = [
    Column("Unit", lambda unit: subtitled(Link(unit.name, unit.url), f"{unit.room}, {unit.site_name}")),
    Column("Version", "version"),
    Column("State", standing),
    Column("Trend", trend),
    Column("Latest data", lambda unit: unit.last_at and unit.last_at.date()),
]


def _states(request: HttpRequest) -> list[UnitState]:
    """The first page asks twice, for its needs and for its table."""
    if "unit_states" not in vars(request):
        vars(request)["unit_states"] = unit_states(signed_in(request))
    return list(vars(request)["unit_states"])


def needs_of(request: HttpRequest) -> list[Need]:
    user = signed_in(request)
    return needs(user, _states(request)) if user.role in OVERSEERS else []


def panel(request: HttpRequest) -> dict[str, Any]:
    units = _states(request)
    return _summary(units) | {"table": Table(COLUMNS, units[:PANEL_UNITS])}


@Rule(STAFF)
def dashboard(request: HttpRequest) -> HttpResponse:
    units, filters = unit_states(signed_in(request)), UnitFilters(request.GET)
    limit_choices(filters, request.user)
    page = Paginator(filters.narrow(units), PAGE_SIZE).get_page(request.GET.get("page"))
    waiting = visible(alert_views.listed(), request.user).exclude(due_at=None).order_by("due_at")
    context = {
        "title": "Monitoring",
        "actions": [Link("All charts", reverse("monitoring:streams")), Link("Baselines", reverse("plans:baselines"))],
        "alerts": Table(alert_views.COLUMNS, list(waiting[:MOST_ALERTS])),
        "filters": filters if len(units) > PANEL_UNITS or filters.has_changed() else None,
        "needs": needs(signed_in(request), units),
        "page": page,
        "table": Table(COLUMNS, page, "Nothing matches these filters." if units else "No unit is in service."),
    }
    return render(request, "monitoring/dashboard.html", _summary(units) | context)


def _summary(units: list[UnitState]) -> dict[str, Any]:
    judged = [unit for unit in units if unit.state == "watched" or (unit.state == "alert" and unit.baseline)]
    return {"in_service": len(units), "watched": len(judged)}
