from typing import Any

from django import forms
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from audit.signatures import signatures_of
from surveillance.access.rules import OFFICERS, STAFF, Rule, only
from surveillance.access.scopes import get_visible, visible
from surveillance.drift import decisions, presenting
from surveillance.drift.models import Decision, Upgrade
from surveillance.drift.versions import Selection
from surveillance.drift.views import comparison_url
from surveillance.pages.details import detail_page
from surveillance.pages.filters import Filters
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, Table, itself, list_page
from surveillance.pages.signing import SigningForm
from surveillance.pages.values import Badge
from surveillance.stats import wording
from surveillance.stats.comparison import Verdict

ON_THE_FIRST_PAGE = 5


class UpgradeFilters(Filters):
    class Meta:
        model = Upgrade
        fields = ["site", "version"]


class AgainForm(SigningForm):
    reason = forms.CharField(max_length=1000, widget=forms.Textarea)


def listed() -> QuerySet[Upgrade]:
    without_samples = Prefetch("decisions", Decision.objects.defer("sample"))
    return Upgrade.objects.select_related(*Upgrade.named_by).prefetch_related(without_samples)


def named(upgrade: Upgrade) -> str:
    return f"Upgrade of {upgrade}"


def state_of(upgrade: Upgrade) -> list[Badge]:
    if upgrade.withdrawn:
        return [Badge("Withdrawn")]
    if upgrade.decision is None:
        return [Badge(f"Open: {upgrade.procedures_after} of {upgrade.sample_size}")]
    changed = [Badge("Records changed", "warning")] if upgrade.correction else []
    return [presenting.verdict_badge(Verdict(upgrade.decision.verdict)), *changed]


COLUMNS = [
    Column("Upgrade", itself),
    Column("From", lambda upgrade: upgrade.at.astimezone(upgrade.site.zone)),
    Column("Decision", state_of),
    Column("Ratio", lambda upgrade: upgrade.decision and wording.figure(upgrade.decision.ratio), numeric=True),
]


def latest(request: HttpRequest) -> dict[str, Any]:
    newest = list(visible(listed(), request.user).filter(withdrawn=False)[:ON_THE_FIRST_PAGE])
    return {"table": Table(COLUMNS, newest) if newest else None}


@Rule(STAFF)
def upgrades(request: HttpRequest) -> HttpResponse:
    return list_page(
        request,
        "Upgrades",
        listed(),
        COLUMNS,
        filters=UpgradeFilters,
        actions=[Link("Record an upgrade", reverse("registry:upgrade"))],
        intro="Each change of version opens a before-and-after comparison, decided once at the plan's sample size.",
        empty="No unit has changed its version yet.",
    )


@Rule(STAFF)
def upgrade_page(request: HttpRequest, pk: int) -> HttpResponse:
    upgrade = get_visible(listed(), request.user, pk=pk)
    made = list(upgrade.decisions.all())
    context = presenting.beyond_counts(upgrade.previous, upgrade.version, upgrade.site)
    actions = [
        Link("Compare all procedures", comparison_url(Selection(upgrade.previous, upgrade.version, site=upgrade.site)))
    ]
    if upgrade.decision:
        finding = decisions.finding_of(upgrade.decision)
        rechecked = finding.allowance is not None and finding.allowance.verdict != finding.verdict
        context |= presenting.figures(finding) | {"rechecked": rechecked, "sites": upgrade.site}
        context["short_before"] = len(finding.arms[0].group.tallies) < upgrade.sample_size
        if (upgrade.correction or rechecked) and not upgrade.waiting_for:
            actions.insert(0, Link("Decide again", reverse("drift:decide-again", args=[pk])))
    return detail_page(
        request,
        upgrade,
        _facts(upgrade),
        actions=actions,
        history_of=made,
        template="drift/upgrade.html",
        superseded=made[1:],
        signatures=signatures_of(Decision, [one.pk for one in made]),
        **context,
    )


@only(OFFICERS)
def decide_again(request: HttpRequest, pk: int) -> HttpResponse:
    upgrade = get_visible(listed(), request.user, pk=pk)
    return form_page(
        request,
        "Decide again",
        bind(AgainForm, request),
        lambda form: decisions.decide_again(upgrade, form.signer(request), form.cleaned_data["reason"]).upgrade,
        submit="Sign",
        done="It is decided again. The earlier decision stays on record.",
        kind=str(upgrade),
        intro=f"{upgrade.correction} You sign: “{decisions.MEANING}”",
        back=upgrade.get_absolute_url(),
    )


def _facts(upgrade: Upgrade) -> dict[str, object]:
    return {
        "From version": upgrade.previous,
        "To version": upgrade.version,
        "Site": upgrade.site,
        "First unit changed": upgrade.at.astimezone(upgrade.site.zone),
        "Units": [one.unit for one in upgrade.deployments.select_related("unit__product")],
        "Terms from": upgrade.plan or "The default plan: none was signed when it opened",
        "Sample size": f"{upgrade.sample_size} procedures a side, over the {upgrade.get_span_display()}",
        "Significance level and margin": f"{upgrade.alpha:g}, and a ratio of {upgrade.margin:g}",
    }
