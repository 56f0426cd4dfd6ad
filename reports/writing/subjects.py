"""Which procedures each kind of report takes, and what it compares."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime, tzinfo
from itertools import pairwise
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

from reports.models import Kind
from reports.months import add_months, months_from, start_of, zone_of
from reports.orders import TRENDS, Order
from reports.writing.evidence import Evidence
from surveillance.analyses.counts import Counts, counts_for, counts_of, procedures_of
from surveillance.analyses.models import Instrument, Span
from surveillance.drift.comparing import Arm, answer, judge, only_instrument
from surveillance.drift.decisions import finding_of
from surveillance.drift.versions import Selection
from surveillance.intake.models import Procedure
from surveillance.monitoring.circumstances import procedures_since
from surveillance.plans.models import BaselineProcedure, Plan
from surveillance.registry.models import Deployment, Site, SoftwareVersion

# MDCG 2022-21 sets four successive periods side by side.
EARLIER_PERIODS = 3


def gather(order: Order) -> Evidence:
    gatherers: dict[str, Callable[[Order], Evidence]] = {
        Kind.PERIODIC: _periodic,
        Kind.COMPARISON: _comparison,
        Kind.UPGRADE: _upgrade,
        Kind.TREND: _trend,
    }
    return gatherers[order.kind](order)


def _periodic(order: Order) -> Evidence:
    assert order.product and order.first_month and order.last_month
    every_version = list(order.product.versions.select_related("product__vendor"))
    sites = _sites(order, every_version)
    zone, length = zone_of(sites), len(months_from(order.first_month, order.last_month))
    since, until = _bounds(order.first_month, length, zone)
    firsts = [add_months(order.first_month, -length * back) for back in range(EARLIER_PERIODS, -1, -1)]
    ran = Deployment.objects.filter(version__in=every_version, room__site__in=sites).overlapping(since, until)
    in_order = dict.fromkeys(ran.order_by("started_at").values_list("version", flat=True))
    versions = [next(one for one in every_version if one.pk == pk) for pk in in_order]
    plans = _plans(sites, until)
    order = replace(order, span=order.span or _shared(plans).span)

    key = order.instrument.key if order.instrument else None
    counts = [counts_for(one, order.span, sites=sites, since=since, until=until, instrument=key) for one in versions]
    instrument = only_instrument(counts) or order.instrument
    arms = [Arm.of(str(version), version, one) for version, one in zip(versions, counts, strict=True)]
    periods = [_period(order, every_version, sites, first, length, zone, instrument) for first in firsts]

    method = _shared(plans).method
    pairs = [(periods[-2], periods[-1]), *pairwise(arm for arm in arms if arm.counts.procedures)]
    findings = [judge(pair, instrument, method, sites) for pair in pairs if all(arm.counts.procedures for arm in pair)]
    return Evidence(order, versions, sites, plans, method, instrument, arms, findings, periods)


def _period(
    order: Order,
    versions: Sequence[SoftwareVersion],
    sites: Sequence[Site],
    first: date,
    length: int,
    zone: tzinfo,
    instrument: Instrument | None,
) -> Arm:
    """By the report's instrument. Where it has none, having counted nothing, by the one last used in this period."""
    since, until = _bounds(first, length, zone)
    any_version = Q(pk=0)
    for version in versions:
        any_version |= Q(pk__in=procedures_of(version, sites, None, since, until).values("pk"))
    procedures = Procedure.objects.filter(any_version)
    counts = counts_of(procedures, order.span, instrument=instrument.key if instrument else None)
    if len(counts.instruments) > 1:
        counts = counts_of(procedures, order.span, instrument=counts.procedures[-1].instrument)
    months = " to ".join(dict.fromkeys(f"{month:%b %Y}" for month in (first, add_months(first, length - 1))))
    return Arm.of(f"{order.product} ({months})", None, counts)


def _comparison(order: Order) -> Evidence:
    assert order.reference and order.compared
    versions = order.reference, order.compared
    sites = _sites(order, versions)
    plans = _plans(sites)
    order = replace(order, span=order.span or _shared(plans).span)
    found = answer(Selection(*versions, Span(order.span), order.site, order.instrument).question)
    return Evidence(order, versions, sites, plans, found.result.method, found.instrument, found.arms, [found])


def _upgrade(order: Order) -> Evidence:
    upgrade = order.upgrade
    assert upgrade
    if upgrade.withdrawn:
        raise ValidationError("The records now say that this upgrade did not happen.")
    if upgrade.decision is None:
        raise ValidationError(f"This upgrade is not decided yet. {upgrade.waiting_for}".strip())
    if upgrade.correction:
        raise ValidationError("The records that decided this upgrade have changed. Decide it again first.")
    found, versions = finding_of(upgrade.decision), (upgrade.previous, upgrade.version)
    if found.allowance and found.allowance.verdict != found.verdict:
        raise ValidationError(
            "A check of the detector has since changed this upgrade's verdict. Decide it again first."
        )
    order = replace(order, reference=upgrade.previous, compared=upgrade.version, site=upgrade.site, span=upgrade.span)
    plans = [upgrade.plan or Plan(site=upgrade.site)]
    return Evidence(order, versions, [upgrade.site], plans, upgrade.method, found.instrument, found.arms, [found])


def _trend(order: Order) -> Evidence:
    """An alert's procedures, against those of the baselines that they were watched under."""
    alert = order.alert
    assert alert
    latest = alert.members.select_related("instrument").last()
    if alert.kind not in TRENDS or latest is None:
        raise ValidationError("A trend report is about a rise, a fall, or a rate over the declared one.")
    product, span, instrument = alert.version.product, latest.span, latest.instrument
    own = Procedure.objects.filter(deployment__version__product=product, room__site=alert.site)

    def counts(ids: QuerySet[Any, Any], most: int | None = None) -> Counts:
        """With those that were left out on the same deployments meanwhile."""
        found = counts_of(own.filter(pk__in=ids), span, instrument=instrument.key)
        counted = found.procedures[:most]
        meanwhile = own.none()
        if counted:
            ran, times = {one.deployment_id for one in counted}, (counted[0].started_at, counted[-1].started_at)
            meanwhile = own.filter(deployment__in=ran, started_at__range=times)
        return replace(
            found, procedures=counted, excluded=counts_of(meanwhile, span, instrument=instrument.key).excluded
        )

    baselines = alert.evidence.get("baselines") or [alert.baseline_id or 0]
    signed = BaselineProcedure.objects.filter(baseline__in=baselines).values("procedure")
    since = procedures_since(alert).exclude(pk__in=signed).values("pk")
    # The alert is sized on the procedures up to where its sum peaked.
    before, after = counts(signed), counts(since, alert.evidence.get("n"))
    arms = Arm.of(f"{product} in its baseline", None, before), Arm.of(f"{product} since the change", None, after)
    ran = {one.version_id for arm in arms for one in arm.counts.procedures} | {alert.version_id}
    versions = list(SoftwareVersion.objects.filter(pk__in=ran).select_related("product__vendor"))
    order = replace(order, product=product, compared=alert.version, site=alert.site, span=span)
    findings = [judge(arms, instrument, alert.plan.method, [alert.site])]
    return Evidence(order, versions, [alert.site], [alert.plan], alert.plan.method, instrument, arms, findings)


def _sites(order: Order, versions: Sequence[SoftwareVersion]) -> list[Site]:
    ran = Deployment.objects.filter(version__in=versions).values("room__site")
    return [order.site] if order.site else list(Site.objects.filter(pk__in=ran))


def _bounds(first: date, length: int, zone: tzinfo) -> tuple[datetime, datetime]:
    return start_of(first, zone), start_of(add_months(first, length), zone)


def _plans(sites: Sequence[Site], at: datetime | None = None) -> list[Plan]:
    """Each site's plan as it then stood, or else the first signed since, or else an unsaved default."""
    found: dict[int, Plan] = {}
    for plan in Plan.objects.filter(site__in=sites).select_related("site").order_by("number"):
        if at is None or plan.signed_at < at or plan.site_id not in found:
            found[plan.site_id] = plan
    return [found.get(site.pk) or Plan(site=site) for site in sites]


def _shared(plans: Sequence[Plan]) -> Plan:
    """The default terms, where the sites do not agree."""
    return plans[0] if len({(plan.span, plan.method) for plan in plans}) == 1 else Plan()
