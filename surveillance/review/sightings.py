"""A real lesion takes its procedure out of the statistics at once, until an officer finds that it is none."""

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

from audit import trail
from audit.context import because
from surveillance.accounts.models import User
from surveillance.intake import corrections, settling
from surveillance.intake.models import Basis, HoldKind, PolypFree
from surveillance.intake.retention import place_hold, release_hold
from surveillance.review import notices
from surveillance.review.models import Answer, Drawn, Item, Outcome, Sighting
from surveillance.stats.causes import LESION


def report(drawn: Drawn, reviewer: User) -> None:
    """A lesion gives many events, and every reviewer sees them: that makes one report."""
    reported = Sighting.objects.filter(sample=drawn.sample_id, procedure=drawn.procedure_id)
    if reported.filter(outcome__in=(Outcome.OPEN, Outcome.CONFIRMED)).exists():
        return
    procedure = settling.procedures().get(pk=drawn.procedure_id)
    sighting = Sighting(sample=drawn.sample, procedure=procedure, reported_by=reviewer)
    if procedure.video and not procedure.video.erased_at:
        sighting.hold = place_hold(procedure, HoldKind.REVIEW, "A reviewer saw a lesion")
    _store(sighting, "reported")
    notices.report_sighting(sighting)


def withdraw(drawn: Drawn) -> None:
    """Only once nobody's answer says so any more. A consensus that overrules one leaves the decision to the officer."""
    reported = Sighting.objects.filter(sample=drawn.sample_id, procedure=drawn.procedure_id, outcome=Outcome.OPEN)
    if (sighting := reported.first()) and not events_of(sighting):
        sighting.outcome = Outcome.WITHDRAWN
        _store(sighting, "withdrawn")
        notices.report_sighting(sighting)


def decide(sighting: Sighting, lesion: bool, reason: str) -> None:
    with trail.transaction(), because(reason):
        sighting.refresh_from_db()
        if sighting.outcome != Outcome.OPEN:
            raise ValidationError(f"{sighting} is closed: {sighting.get_outcome_display().lower()}.")
        sighting.outcome, sighting.reason = Outcome.CONFIRMED if lesion else Outcome.DISMISSED, reason
        _store(sighting, sighting.outcome)
        procedure = settling.procedures().get(pk=sighting.procedure_id)
        # Only pathology corrects pathology. The confirmed report keeps such a procedure out all the same.
        if lesion and procedure.polyp_free_basis != Basis.PATHOLOGY:
            corrections.correct([procedure], reason, polyp_free=PolypFree.NO)


def events_of(sighting: Sighting) -> QuerySet[Item]:
    """Those that somebody's standing answer calls a lesion."""
    items = Item.objects.filter(drawn__sample=sighting.sample_id, drawn__procedure=sighting.procedure_id)
    given = Answer.objects.filter(item__in=items).values_list("item_id", "consensus", "assignment_id", "choice")
    latest = {(item, None if consensus else by): choice for item, consensus, by, choice in given}
    called = [item for (item, _), choice in latest.items() if choice == LESION]
    return items.filter(pk__in=called).select_related("drawn", "event").order_by("frame")


def _store(sighting: Sighting, action: str) -> None:
    trail.save(sighting, action)
    video = sighting.procedure.video_id
    standing = Sighting.objects.filter(procedure__video=video, outcome__in=(Outcome.OPEN, Outcome.CONFIRMED))
    # A part split off since has inherited the report, and is cleared with it.
    affected = Q(pk=sighting.procedure_id) | (Q() if standing else Q(video=video, lesion_reported=True))
    for procedure in settling.procedures().filter(affected):
        procedure.lesion_reported = any(one.procedure_id == procedure.pk for one in standing)
        settling.store(procedure, f"lesion {action}")
    if sighting.hold and sighting.outcome != Outcome.OPEN:
        release_hold(sighting.hold, f"{sighting} is closed")
