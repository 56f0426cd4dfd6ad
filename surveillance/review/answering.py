"""What a reviewer does."""

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils import timezone
from rest_framework.generics import get_object_or_404

from audit import trail
from surveillance.access.rules import Role
from surveillance.access.scopes import visible
from surveillance.accounts.models import User
from surveillance.analyses.excerpts import Unavailable
from surveillance.review import media, proofs, sheets, sightings, stages
from surveillance.review.choices import CHOICES
from surveillance.review.models import OPEN, Answer, Assignment, Item, Stage
from surveillance.stats.causes import LESION


def open_assignments() -> QuerySet[Assignment]:
    return Assignment.objects.filter(sample__stage__in=OPEN, released_at=None).select_related("sample")


def assignments_of(user: User) -> QuerySet[Assignment]:
    return visible(open_assignments(), user).filter(reviewer=user.pk)


def is_blinded(user: User) -> bool:
    """From the draw until consensus is reached, which is blind to the version too."""
    return user.role == Role.REVIEWER and open_assignments().filter(reviewer=user).exists()


def item_of(assignment: Assignment, token: str) -> Item:
    return get_object_or_404(
        Item.objects.select_related("drawn", "event"), drawn__sample=assignment.sample, token=token
    )


def give_answer(assignment: Assignment, item: Item, choice: str, *, consensus: bool = False) -> None:
    """An empty `choice` takes the answer back. `consensus` says which stage the reviewer believes it to be."""
    if choice and choice not in {one.code for one in CHOICES[assignment.sample.kind]}:
        raise ValidationError({"choice": f"“{choice}” is not one of this sample's answers."})
    with trail.transaction():
        assignment = _current(assignment, consensus)
        sample = assignment.sample
        if not consensus and assignment.handed_in_at:
            raise ValidationError("You have handed in your answers, so they can no longer change.")
        if consensus and not _is_disputed(item):
            raise ValidationError("The reviewers agree on this item, so it needs no consensus.")
        given = sheets.consensus_answers(sample) if consensus else assignment.answers.filter(consensus=False)
        before = sheets.standing(given.filter(item=item)).get(item.pk, "")
        if choice == before:
            return  # Sent twice.
        answer = Answer(assignment=assignment, item=item, consensus=consensus, choice=choice)
        answer.seal = proofs.seal_of(answer)
        trail.save(answer, "answered" if choice else "took back")
        for agreed in sample.assignments.exclude(agreed_at=None) if consensus else ():
            agreed.agreed_at = None
            trail.save(agreed, "must agree again", reason="The consensus changed")
        if choice == LESION:
            sightings.report(item.drawn, assignment.reviewer)
        elif before == LESION:
            sightings.withdraw(item.drawn)


def hand_in(assignment: Assignment, *, consensus: bool = False, revision: int = 0) -> None:
    """Close one's own answers, or agree to the consensus as it stood at `revision`."""
    with trail.transaction():
        assignment = _current(assignment, consensus)
        if missing := sum(not line.answer for line in sheets.sheet_of(assignment)):
            raise ValidationError(f"{missing:,} of the items still {'has' if missing == 1 else 'have'} no answer.")
        if not consensus:
            assignment.handed_in_at = assignment.handed_in_at or timezone.now()
        elif revision == sheets.consensus_answers(assignment.sample).count():
            assignment.agreed_at = assignment.agreed_at or timezone.now()
        else:
            raise ValidationError("Another reviewer has changed the consensus since you loaded it. Look at it again.")
        trail.save(assignment, "agreed to the consensus" if consensus else "handed in")
        stages.advance(assignment.sample)


def leave_out(assignment: Assignment, item: Item) -> None:
    """For an item that cannot be shown. Its whole procedure goes, so that the others' chances stay true."""
    try:
        media.as_recorded(item)
    except Unavailable:
        stages.leave_out(assignment.sample, item.drawn.procedure, "Its video cannot be read")
    else:
        raise ValidationError("This item can be shown, so it cannot be left out. Load it again.")


def _current(assignment: Assignment, consensus: bool) -> Assignment:
    current = open_assignments().filter(pk=assignment.pk).first()
    if current is None:
        raise ValidationError("Your part in this sample has ended.")
    if consensus != (current.sample.stage == Stage.CONSENSUS):
        raise ValidationError(f"This sample is {current.sample.get_stage_display().lower()}. Load it again.")
    return current


def _is_disputed(item: Item) -> bool:
    own = item.answers.filter(consensus=False, assignment__handed_in_at__isnull=False).order_by("id")
    return len(set(dict(own.values_list("assignment_id", "choice")).values())) > 1
