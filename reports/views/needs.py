"""What waits for an officer or a vendor, on their first page."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count, Q
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from reports.models import Dispute, Draft, DraftState, Report, Schedule
from surveillance.access.scopes import visible
from surveillance.drift.models import Upgrade
from surveillance.pages.layout import Need, counted
from surveillance.stats.comparison import Verdict

# An officer may rightly leave a flag or a finding as it is, so the reminder ends.
REMIND_DAYS = 30
MOST_NAMED = 3


def of_staff(request: HttpRequest) -> Iterator[Need]:
    waiting = visible(Dispute, request.user).filter(outcome="")
    disputes = waiting.aggregate(open=Count("pk"), late=Count("pk", filter=Q(due_on__lt=timezone.localdate())))
    if disputes["open"]:
        text = f"{counted(disputes['open'], 'open dispute waits', 'open disputes wait')} for an answer"
        text += f", {disputes['late']:,} overdue." if disputes["late"] else "."
        yield Need("bad" if disputes["late"] else "warning", text, reverse("reports:disputes"))
    for state, what in ((DraftState.UNSIGNED, "a signature"), (DraftState.SIGNED, "the seal")):
        if number := visible(Draft, request.user).filter(state=state).count():
            text = f"{counted(number, 'draft report waits', 'draft reports wait')} for {what}."
            yield Need("warning", text, f"{reverse('reports:drafts')}?state={state}")
    lately = timezone.now() - timedelta(days=REMIND_DAYS)
    flagged = visible(Report, request.user).filter(flags__raised_at__gte=lately, superseded_by=None)
    for pk, name in flagged.values_list("pk", "number").distinct()[:MOST_NAMED]:
        text = f"The records behind report {name} have changed since its issue."
        yield Need("warning", text, reverse("reports:report", args=[pk]))
    unsent = visible(Report, request.user).filter(
        issued_at__gte=lately,
        vendor__isnull=False,
        draft__isnull=False,
        deliveries=None,
        acknowledgement=None,
        superseded_by=None,
    )
    for pk, name in unsent.values_list("pk", "number")[:MOST_NAMED]:
        text = f"Report {name} was mailed to nobody: its vendor had no contact."
        yield Need("warning", text, reverse("reports:report", args=[pk]))
    worse = visible(Upgrade, request.user).filter(
        decisions__verdict=Verdict.WORSE, decisions__decided_at__gte=lately, withdrawn=False
    )
    unreported = worse.exclude(drafts__state__in=[state for state in DraftState if state != DraftState.DISCARDED])
    for upgrade in unreported.select_related(*Upgrade.named_by).distinct()[:MOST_NAMED]:
        text = f"The upgrade of {upgrade} was found to raise more false positives, and has no report yet."
        yield Need("warning", text, upgrade.get_absolute_url())
    if number := visible(Schedule, request.user).filter(paused=False).exclude(problem="").count():
        text = f"{counted(number, 'scheduled report', 'scheduled reports')} could not be drafted."
        yield Need("warning", text, reverse("reports:schedules"))


def of_vendor(request: HttpRequest) -> Iterator[Need]:
    if number := visible(Report, request.user).filter(acknowledgement=None, superseded_by=None).count():
        text = f"{counted(number, 'report waits', 'reports wait')} for you to acknowledge receipt."
        yield Need("warning", text, reverse("reports:portal"))
