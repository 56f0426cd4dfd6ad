"""Mail that tells people when a draft, a schedule or a dispute needs them. Each notice reaches a person once."""

from collections.abc import Iterable

from django.db.models import Model
from django.urls import reverse
from django.utils import timezone

from reports.delivery import contacts_of
from reports.models import Dispute, Draft, ReleasedClip, Schedule
from surveillance.access.rules import MANAGERS, OFFICERS, Role
from surveillance.accounts.models import User
from surveillance.outbox.mail import absolute_url, queue_mail
from surveillance.registry.models import Site


def draft_waits(draft: Draft, signature: str, but: User | None = None) -> None:
    to = (address for address in _staff(draft.site, OFFICERS) if but is None or address != but.email)
    text = f"{draft.get_kind_display()} on {draft.subject}, {draft.period}."
    _send(to, f"{draft} awaits its {signature} signature", text, draft.get_absolute_url())


def seal_failed(draft: Draft) -> None:
    text = f"{draft.problem} It is tried again every minute."
    _send(_staff(draft.site, MANAGERS), f"{draft} is signed, but could not be sealed", text, draft.get_absolute_url())


def schedule_failed(schedule: Schedule) -> None:
    subject = f"The report from {schedule.next_month:%B %Y} could not be drafted: {schedule}"
    _send(_staff(schedule.site, OFFICERS), subject, schedule.problem, schedule.get_absolute_url(), key=schedule)


def dispute_assigned(dispute: Dispute) -> None:
    """The vendor's grounds are not quoted: they stay behind the sign-in."""
    to = [dispute.owner.email] if dispute.owner else _staff(dispute.report.site, MANAGERS)
    text = f"{dispute.report.vendor} disputes report {dispute.report.number}."
    _send(to, f"{dispute} needs an answer by {dispute.due_on}", text, dispute.get_absolute_url())


def dispute_overdue(dispute: Dispute) -> None:
    """Once a week."""
    week = (timezone.localdate() - dispute.due_on).days // 7 + 1
    text = f"{dispute.report.vendor} was due an answer about report {dispute.report.number} on {dispute.due_on}."
    subject = f"{dispute} is overdue (week {week} after {dispute.due_on})"
    _send(_staff(dispute.report.site, MANAGERS), subject, text, dispute.get_absolute_url())


def dispute_closed(dispute: Dispute) -> None:
    subject = f"{dispute} of report {dispute.report.number}: {dispute.get_outcome_display().lower()}"
    _send([*_raiser(dispute), *contacts_of(dispute.report)], subject, dispute.answer, _in_portal(dispute))


def clip_released(clip: ReleasedClip) -> None:
    dispute = clip.dispute
    _send(_raiser(dispute), f"{clip} was released into {dispute}", "Sign in to view it.", _in_portal(dispute))


def _raiser(dispute: Dispute) -> list[str]:
    """Nobody, once they have left the vendor."""
    person = dispute.raised_by
    return [person.email] if person.is_active and person.vendor_id == dispute.report.vendor_id else []


def _in_portal(dispute: Dispute) -> str:
    return reverse("reports:portal_report", args=[dispute.report.number])


def _staff(site: Site | None, roles: frozenset[Role]) -> list[str]:
    return User.objects.addresses_to_tell(site.pk if site else None, roles)


def _send(to: Iterable[str], subject: str, text: str, path: str, key: Model | None = None) -> None:
    once = f"{key.pk} {subject}"[:200] if key else subject
    queue_mail(to, subject, f"{text}\n\n{absolute_url(path)}\n", key=once)
