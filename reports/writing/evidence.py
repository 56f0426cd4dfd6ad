"""Everything that one report rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from functools import cached_property

from django.db.models import Q, QuerySet

from reports.models import Kind
from reports.months import add_months, in_months, month_of, months_from, start_of, zone_of
from reports.orders import Order
from reports.screening import Screen
from surveillance.analyses.counts import ProcedureCounts
from surveillance.analyses.models import Instrument, Span
from surveillance.drift.comparing import Arm, Finding
from surveillance.intake.models import Procedure
from surveillance.monitoring import declared
from surveillance.monitoring.models import Alert
from surveillance.plans.models import Plan
from surveillance.registry.models import Site, SoftwareVersion, Vendor
from surveillance.review.checks import check_of
from surveillance.stats.comparison import Method
from surveillance.stats.detector_error import DetectorCheck


@dataclass(frozen=True)
class Evidence:
    order: Order
    """With its subject, site and span filled in."""
    versions: Sequence[SoftwareVersion]
    sites: Sequence[Site]
    plans: Sequence[Plan]
    method: Method
    instrument: Instrument | None
    arms: Sequence[Arm]
    """The columns of its tables. These are the procedures that it counts."""
    findings: Sequence[Finding]
    periods: Sequence[Arm] = ()
    """For a periodic report: earlier periods, oldest first, and then its own."""

    @property
    def span(self) -> Span:
        return Span(self.order.span)

    @cached_property
    def vendor(self) -> Vendor | None:
        """Who will read it. A report that holds two vendors' figures is internal."""
        products = [self.order.product] if self.order.product else [version.product for version in self.versions]
        vendors = {product.vendor for product in products}
        return vendors.pop() if len(vendors) == 1 and not self.order.internal else None

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.vendor)

    @cached_property
    def procedures(self) -> list[ProcedureCounts]:
        return [one for arm in self.arms for one in arm.counts.procedures]

    @cached_property
    def zone(self) -> tzinfo:
        return zone_of(self.sites)

    @cached_property
    def months(self) -> list[date]:
        if self.order.first_month and self.order.last_month:
            return months_from(self.order.first_month, self.order.last_month)
        starts = [one.started_at for one in self.procedures]
        return months_from(month_of(min(starts), self.zone), month_of(max(starts), self.zone)) if starts else []

    @property
    def period(self) -> str:
        return in_months(*self.months[:1], *self.months[-1:]) or "none"

    @cached_property
    def bounds(self) -> tuple[datetime, datetime] | None:
        if not self.months:
            return None
        return start_of(self.months[0], self.zone), start_of(add_months(self.months[-1], 1), self.zone)

    def in_period(self, version: SoftwareVersion) -> QuerySet[Procedure]:
        if self.bounds is None:
            return Procedure.objects.none()
        since, until = self.bounds
        ran = Procedure.objects.filter(deployment__version=version, room__site__in=self.sites)
        return ran.filter(started_at__gte=since, started_at__lt=until)

    @cached_property
    def alerts(self) -> list[Alert]:
        """Those whose change had begun before its end, and that were not closed before its start."""
        if self.order.alert or self.bounds is None:
            return [self.order.alert] if self.order.alert else []
        since, until = self.bounds
        found = Alert.objects.filter(version__in=self.versions, site__in=self.sites, began_at__lt=until)
        found = found.filter(Q(closed_at=None) | Q(closed_at__gte=since)).defer("chart").order_by("id")
        return list(found.select_related("site", "version__product", "plan").prefetch_related("actions", "decisions"))

    @cached_property
    def checks(self) -> dict[SoftwareVersion, DetectorCheck | None]:
        """Of the detector, for each version that it measured."""
        if self.instrument is None or self.instrument.imported:
            return {}
        measured = {one.version_id for one in self.procedures}
        return {v: check_of(v, self.instrument, sites=self.sites) for v in self.versions if v.pk in measured}

    @cached_property
    def declared(self) -> dict[SoftwareVersion, declared.DeclaredCheck | None]:
        return {one: declared.check(one, self.in_period(one), self.method.alpha) for one in self.versions}

    @property
    def is_trend(self) -> bool:
        return self.order.kind == Kind.TREND
