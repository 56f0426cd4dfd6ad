from datetime import datetime, time
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from audit.signatures import signatures_of
from surveillance.access.rules import OFFICERS, STAFF, Rule, only
from surveillance.access.scopes import get_visible
from surveillance.analyses.models import Scorer
from surveillance.pages.details import detail_page
from surveillance.pages.filters import Filters, search
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, Table, itself, list_page
from surveillance.pages.values import Badge, moment
from surveillance.plans.baselines import MEANING, baselines_in_force, propose, sign_baseline
from surveillance.plans.forms import BaselineForm, PeriodForm
from surveillance.plans.grounds import Grounds
from surveillance.plans.models import Baseline, BaselineFlag
from surveillance.plans.plan_views import IN_FORCE, SUPERSEDED
from surveillance.registry.models import Site, Unit
from surveillance.stats.wording import figure

MOST_FLAGS_SHOWN = 20


class BaselineFilters(Filters):
    search = search("unit__serial_number", "unit__product__name")

    class Meta:
        model = Baseline
        fields = ["site"]


def listed() -> QuerySet[Baseline]:
    return Baseline.objects.select_related(*Baseline.named_by, "version__product").annotate(
        in_force=Exists(baselines_in_force().filter(pk=OuterRef("pk"))),
        flagged=Exists(BaselineFlag.objects.filter(baseline=OuterRef("pk"))),
    )


def state(baseline: Any) -> list[Badge]:
    return [IN_FORCE if baseline.in_force else SUPERSEDED] + [Badge("Records changed", "warning")] * baseline.flagged


def proposal_url(site_id: int, unit_id: int) -> str:
    return reverse("plans:propose", args=[site_id, unit_id])


@Rule(STAFF)
def baselines(request: HttpRequest) -> HttpResponse:
    columns = [
        Column("Baseline", itself),
        Column("Site", "site"),
        Column("Version", "version.name"),
        Column("FPD", lambda one: figure(one.fpd_percent, unit="%"), numeric=True),
        Column("Procedures", "reference.procedures", numeric=True),
        Column("Signed", lambda one: one.signed_at.astimezone(one.site.zone)),
        Column("State", state),
    ]
    return list_page(
        request,
        "Baselines",
        listed(),
        columns,
        filters=BaselineFilters,
        intro="A unit is held against its signed baseline, through upgrades too, until a new one is signed.",
        empty="None yet. Monitoring proposes one as soon as a unit has enough procedures.",
    )


@Rule(STAFF)
def baseline(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(listed(), request.user, pk=pk)
    flags = list(shown.flags.all())
    return detail_page(
        request,
        shown,
        _facts(shown) | {"Reason": shown.reason},
        actions=[Link("Propose a new baseline", proposal_url(shown.site_id, shown.unit_id))],
        history_of=flags,
        template="plans/baseline.html",
        badges=state(shown),
        scorer=_scorer(shown),
        flags=flags[:MOST_FLAGS_SHOWN],
        more_flags=len(flags[MOST_FLAGS_SHOWN:]),
        signatures=signatures_of(Baseline, [pk]),
        table=_procedures(shown, {member.procedure_id: member.grounds for member in shown.members.all()}),
    )


@only(OFFICERS)
def proposal(request: HttpRequest, site_id: int, unit_id: int) -> HttpResponse:
    site, unit = get_visible(Site, request.user, pk=site_id), get_visible(Unit, request.user, pk=unit_id)
    title, period = f"Baseline for {unit}", PeriodForm(request.GET)
    day = period.cleaned_data["since"] if period.is_valid() else None
    try:
        proposed = propose(unit, site, day and datetime.combine(day, time(), site.zone))
    except ValidationError as error:
        return render(request, "plans/propose.html", {"title": title, "period": period, "refusal": error.messages})
    old, new = proposed.replaces, proposed.baseline
    form = bind(BaselineForm, request, initial={"seen": proposed.sha256})
    form.fields["reason"].required = old is not None
    return form_page(
        request,
        title,
        form,
        lambda valid: sign_baseline(
            valid.signer(request), proposed, reason=valid.cleaned_data["reason"], seen=valid.cleaned_data["seen"]
        ),
        submit="Sign the baseline",
        done="The baseline is signed. The procedures that follow it are watched.",
        template="plans/propose.html",
        kind="Proposal",
        period=period,
        facts=_facts(new).items(),
        table=_procedures(new, proposed.grounds),
        scorer=_scorer(new),
        meaning=MEANING,
        old=old,
        comparable=old and (old.span, old.instrument_id) == (new.span, new.instrument_id),
        ratio=old and figure(new.fpd_percent / old.fpd_percent),
        no_boxes=new.reference.zeros == new.reference.procedures,
    )


def _facts(baseline: Baseline) -> dict[str, object]:
    reference, zone = baseline.reference, baseline.site.zone
    level = baseline.level if baseline.scorer else None
    return {
        "Mean FPD": figure(baseline.fpd_percent, unit="%"),
        "Dispersion": figure(reference.dispersion),
        "Procedures": f"{reference.procedures}, of which {reference.zeros} had no box",
        "Endoscopists": baseline.endoscopists or "Not recorded",
        "From": baseline.first_at.astimezone(zone),
        "To": baseline.last_at.astimezone(zone),
        "Unit": baseline.unit,
        "Version": baseline.version,
        "Span": baseline.get_span_display().capitalize(),
        "Instrument": baseline.instrument,
        "Image quality": f"{level.mean:.2f} of 5, SD {level.sd:.2f}" if level else "Not scored, so not watched",
        "Plan": baseline.plan,
    }


def _scorer(baseline: Baseline) -> Scorer | None:
    return Scorer.objects.filter(key=baseline.scorer).first()


def _procedures(baseline: Baseline, grounds: dict[int, Grounds]) -> Table:
    zone = baseline.site.zone
    columns = [
        Column("Procedure", lambda pk: Link(f"Procedure {pk}", reverse("analyses:procedure", args=[pk]))),
        Column("Started", lambda pk: moment(datetime.fromisoformat(grounds[pk]["started"]), zone)),
        Column("Measured frames", lambda pk: f"{grounds[pk]['frames']:,}", numeric=True),
        Column("FPD", lambda pk: figure(100 * grounds[pk]["flagged_frames"] / grounds[pk]["frames"], unit="%"), True),
    ]
    return Table(columns, grounds)
