"""Reports count time in whole months, because a day can identify a patient. A month is its first day."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, tzinfo

from dateutil.relativedelta import relativedelta
from django.core.exceptions import ValidationError

from surveillance.registry.models import Site

YEARS = range(2000, 2200)


def add_months(month: date, months: int) -> date:
    later: date = month + relativedelta(months=months)
    return later


def months_from(first: date, last: date) -> list[date]:
    return [add_months(first, n) for n in range(12 * (last.year - first.year) + last.month - first.month + 1)]


def month_of(moment: datetime, zone: tzinfo) -> date:
    return moment.astimezone(zone).date().replace(day=1)


def start_of(month: date, zone: tzinfo) -> datetime:
    return datetime.combine(month, time(), zone)


def zone_of(sites: Iterable[Site]) -> tzinfo:
    """The sites' own, if they share one."""
    zones = {site.zone for site in sites}
    return zones.pop() if len(zones) == 1 else UTC


def in_months(*ends: date | None) -> str:
    return " to ".join(dict.fromkeys(f"{end:%B %Y}" for end in ends if end))


def check_month(field: str, month: date) -> None:
    if month.day != 1 or month.year not in YEARS:
        raise ValidationError({field: f"Give a month from {YEARS[0]} to {YEARS[-1]}, such as 2026-03."})
