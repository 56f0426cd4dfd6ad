"""A vendor's objection to a report, from its grounds to its signed outcome."""

from datetime import date, timedelta

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils import timezone

from audit import signatures, trail
from reports import notices
from reports.delivery import acknowledge
from reports.issuing import signatures_on
from reports.models import Dispute, Outcome, Report
from reports.screening import Screen
from surveillance.access.rules import OFFICERS
from surveillance.accounts.models import User
from surveillance.intake.models import Hold, HoldKind, Procedure
from surveillance.intake.retention import place_hold, release_hold

DAYS_TO_ANSWER = 30
HOLDS_A_SWEEP = 500
MEANINGS = {
    Outcome.UPHELD: "I have considered this dispute, and uphold the report.",
    Outcome.SUPERSEDED: "I have considered this dispute. A correction supersedes the report.",
}


def possible_owners(report: Report) -> QuerySet[User]:
    return User.objects.responsible_for(report.site.pk if report.site else None, OFFICERS)


def raise_dispute(report: Report, user: User, grounds: str) -> Dispute:
    """It goes to the officer who signed the report or, if they have left, to another."""
    with trail.transaction():
        if later := Report.objects.filter(supersedes=report).first():
            raise ValidationError(f"Report {later.number} has superseded this one. Dispute that one instead.")
        if report.disputes.filter(outcome="").exists():
            raise ValidationError("A dispute of this report is open already.")
        officers = possible_owners(report)
        owner = officers.filter(pk__in=signatures_on(report.draft_id).values("signer_id")).first() or officers.first()
        due_on = timezone.localdate() + timedelta(days=DAYS_TO_ANSWER)
        dispute = Dispute(report=report, raised_by=user, grounds=grounds, owner=owner, due_on=due_on, videos_held=True)
        dispute.full_clean()
        acknowledge(report, user)
        trail.save(dispute, "raised")
        notices.dispute_assigned(dispute)
    return dispute


def assign_dispute(dispute: Dispute, owner: User, due_on: date, reason: str) -> None:
    with trail.transaction():
        require_open(dispute)
        if not possible_owners(dispute.report).filter(pk=owner.pk).exists():
            raise ValidationError({"owner": "Choose a quality officer who may see this report."})
        if due_on != dispute.due_on and due_on < timezone.localdate():
            raise ValidationError({"due_on": "That day has passed."})
        dispute.owner, dispute.due_on = owner, due_on
        trail.save(dispute, "assigned", reason=reason)
        notices.dispute_assigned(dispute)


def close_dispute(dispute: Dispute, signer: signatures.Signer, outcome: str, answer: str) -> None:
    Screen(dispute.report.vendor).refuse("answer", answer)
    with trail.transaction():
        require_open(dispute)
        later = Report.objects.filter(supersedes=dispute.report).first()
        if outcome == Outcome.SUPERSEDED and later is None:
            raise ValidationError({"outcome": "Issue the report's correction first."})
        if outcome == Outcome.UPHELD and later:
            raise ValidationError({"outcome": f"Report {later.number} has superseded it, so it cannot be upheld."})
        dispute.outcome, dispute.answer, dispute.closed_at = outcome, answer, timezone.now()
        trail.save(dispute, "closed")
        signed = {"report": dispute.report.pdf_sha256, "grounds": dispute.grounds, "outcome": outcome, "answer": answer}
        signatures.sign(signer, dispute, MEANINGS[Outcome(outcome)], signed)
        notices.dispute_closed(dispute)


def require_open(dispute: Dispute) -> None:
    dispute.refresh_from_db()
    if dispute.outcome:
        raise ValidationError("This dispute is closed.")


def follow_up() -> None:
    """Keep the videos behind open disputes, let those of closed ones go, and chase late answers."""
    for dispute in Dispute.objects.filter(videos_held=True).select_related("report").defer("report__snapshot"):
        holds = Hold.objects.filter(kind=HoldKind.DISPUTE, reason=str(dispute))
        if dispute.outcome:
            for hold in holds.filter(released_at=None)[:HOLDS_A_SWEEP]:
                release_hold(hold, "The dispute is closed")
            Dispute.objects.filter(pk=dispute.pk).update(videos_held=holds.filter(released_at=None).exists())
            continue
        kept = Procedure.objects.filter(counted_in__report=dispute.report, video__isnull=False, video__erased_at=None)
        unheld = kept.exclude(pk__in=holds.values("procedure"))
        for procedure in unheld.order_by("received_at")[:HOLDS_A_SWEEP]:
            with trail.transaction():
                if (
                    unheld.filter(pk=procedure.pk).exists()
                    and Dispute.objects.filter(pk=dispute.pk, outcome="").exists()
                ):
                    place_hold(procedure, HoldKind.DISPUTE, str(dispute))
        if dispute.is_overdue:
            notices.dispute_overdue(dispute)
