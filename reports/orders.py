"""What a report is to be about, and how it is to be issued."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from reports.models import Frozen, Kind, Paper, Report, Signers
from reports.months import check_month, months_from
from surveillance.accounts.models import User
from surveillance.analyses.models import Instrument
from surveillance.drift.models import Upgrade
from surveillance.monitoring.models import Alert
from surveillance.monitoring.models import Kind as AlertKind
from surveillance.registry.models import Product, Site, SoftwareVersion

LONGEST_PERIOD_MONTHS = 24
LONGEST_TEXT = 4000
NEEDS = {
    Kind.PERIODIC: ("product", "first_month", "last_month"),
    Kind.COMPARISON: ("reference", "compared"),
    Kind.UPGRADE: ("upgrade",),
    Kind.TREND: ("alert",),
}
TRENDS = (AlertKind.RISE, AlertKind.FALL, AlertKind.DECLARED)
_SUBJECTS = {name for names in NEEDS.values() for name in names}


@dataclass(frozen=True)
class Order:
    kind: str
    product: Product | None = None
    first_month: date | None = None
    last_month: date | None = None
    reference: SoftwareVersion | None = None
    compared: SoftwareVersion | None = None
    upgrade: Upgrade | None = None
    alert: Alert | None = None
    span: str = ""
    """Empty: the plan's."""
    site: Site | None = None
    instrument: Instrument | None = None
    """None: the one that made the procedures' latest counts."""
    internal: bool = False
    """It goes to no vendor, and so may name units and days, and quote what staff wrote."""
    paper: str = Paper.A4
    signers: int = Signers.ONE
    conclusion: str = ""
    supersedes: Report | None = None
    correction: str = ""

    def check(self) -> None:
        needed = NEEDS[Kind(self.kind)]
        if missing := [name for name in needed if getattr(self, name) is None]:
            raise ValidationError(dict.fromkeys(missing, "This kind of report needs it."))
        if spare := [name for name in _SUBJECTS - set(needed) if getattr(self, name) is not None]:
            raise ValidationError(dict.fromkeys(spare, "This kind of report does not take it."))
        if self.first_month and self.last_month:
            check_month("first_month", self.first_month)
            check_month("last_month", self.last_month)
            if not 0 < len(months_from(self.first_month, self.last_month)) <= LONGEST_PERIOD_MONTHS:
                raise ValidationError(
                    {"last_month": f"A period runs forwards, for 1 to {LONGEST_PERIOD_MONTHS} months."}
                )
            if self.last_month > timezone.localdate():
                raise ValidationError({"last_month": "That month has not begun."})
        if self.supersedes and not self.correction.strip():
            raise ValidationError({"correction": "Say what was wrong."})
        if self.supersedes and (later := Report.objects.filter(supersedes=self.supersedes).first()):
            raise ValidationError(f"Report {later.number} has superseded it already. Correct that one instead.")


def order_by(user: User, values: dict[str, Any]) -> Order:
    order = Order(**{name: value for name, value in values.items() if value not in (None, "")})
    return order if order.upgrade or order.alert else replace(order, site=user.site_for(order.site))


def same_subject(frozen: Frozen, **values: Any) -> Order:
    """An order for the subject and the readers of an earlier draft or report."""
    subject = {name: getattr(frozen, name) for name in NEEDS[Kind(frozen.kind)]}
    # One that was never signed had no readers chosen for it.
    internal = frozen.vendor is None and getattr(frozen, "draft_id", True) is not None
    return Order(frozen.kind, span=frozen.span, site=frozen.site, internal=internal, **subject, **values)
