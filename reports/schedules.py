"""Periodic reports, drafted when their period is over."""

from datetime import date, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from audit import trail
from reports import notices
from reports.drafting import freeze
from reports.models import Kind, Schedule
from reports.months import add_months, check_month
from reports.orders import Order

GRACE = timedelta(days=7)
"""Time for a period's last recordings and findings to come in."""


def save_schedule(schedule: Schedule, **values: Any) -> Schedule:
    with trail.transaction():
        if schedule.pk:
            schedule.refresh_from_db()
        for name, value in {**values, "problem": ""}.items():
            setattr(schedule, name, value)
        check_month("next_month", schedule.next_month)
        same = Schedule.objects.filter(product=schedule.product, site=schedule.site, months=schedule.months)
        if same.exclude(pk=schedule.pk).exists():
            raise ValidationError("This product has such a schedule already.")
        trail.save(schedule)
    return schedule


def due_on(schedule: Schedule) -> date:
    return add_months(schedule.next_month, schedule.months) + GRACE


def due_schedules() -> list[Schedule]:
    return [one for one in Schedule.objects.filter(paused=False) if due_on(one) <= timezone.localdate()]


def draft_next(schedule: Schedule) -> None:
    """Draft one period and move on to the next, together. Of two runs at once, the second finds that done."""
    first = schedule.next_month
    last = add_months(first, schedule.months - 1)
    order = Order(
        Kind.PERIODIC, schedule.product, first, last, site=schedule.site, paper=schedule.paper, signers=schedule.signers
    )
    try:
        draft, problem = freeze(order), ""
    except ValidationError as error:
        draft, problem = None, " ".join(error.messages)
    with trail.transaction():
        schedule.refresh_from_db()
        if schedule.next_month != first or schedule.paused:
            return
        schedule.problem = problem
        if draft:
            schedule.next_month = add_months(first, schedule.months)
            trail.save(draft, "drafted", reason=f"Scheduled: {schedule}")
            notices.draft_waits(draft, "first")
        else:
            notices.schedule_failed(schedule)
        trail.save(schedule)
