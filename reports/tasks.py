from celery import shared_task

from reports import disputes, schedules
from reports.inspection import exporting
from reports.issuing import seal_draft
from reports.models import Draft, DraftState


@shared_task
def sweep() -> None:
    """Finds what a crash left undone. Long work goes to the analyses' queue, so that it never holds up mail."""
    if exporting.waiting().exists():
        make_exports.delay()
    if schedules.due_schedules():
        draft_scheduled.delay()
    disputes.follow_up()
    for draft in Draft.objects.filter(state=DraftState.SIGNED).order_by("id"):
        seal_draft(draft)


@shared_task
def make_exports() -> None:
    for export in exporting.waiting().order_by("id"):
        exporting.make_export(export)


@shared_task
def draft_scheduled() -> None:
    for schedule in schedules.due_schedules():
        schedules.draft_next(schedule)
