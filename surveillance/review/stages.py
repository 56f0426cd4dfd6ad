"""A sample's way from the reviewers through consensus to its results, and what can interrupt it."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from audit import trail
from surveillance.intake.models import Hold, Procedure
from surveillance.intake.retention import release_hold
from surveillance.review import notices, proofs, sheets
from surveillance.review.models import OPEN, Assignment, Item, Sample, Stage


def advance(sample: Sample) -> None:
    """Call inside `trail.transaction()`."""
    active = list(sample.assignments.filter(released_at=None))
    if not sample.items().exists():
        _close(sample, Stage.CANCELLED, "None of its items can be shown any more")
    elif not all(one.handed_in_at for one in active):
        return
    elif not sheets.disputed(sample) or all(one.agreed_at for one in active):
        _finish(sample)
    elif sample.stage == Stage.ANSWERING:
        sample.stage = Stage.CONSENSUS
        trail.save(sample, "went to consensus")
        notices.ask_reviewers(sample)


def cancel(sample: Sample, reason: str) -> None:
    """Its answers are kept, and give no results. Its lesion reports stand."""
    with trail.transaction():
        _close(_open(sample), Stage.CANCELLED, reason)


def release(assignment: Assignment, reason: str) -> None:
    """Go on without a reviewer. Their answers are kept, and count only if they were handed in."""
    with trail.transaction():
        sample = _open(assignment.sample)
        if not sample.assignments.filter(released_at=None).exclude(pk=assignment.pk).exists():
            raise ValidationError("A sample needs one reviewer at least. Cancel it instead.")
        assignment.refresh_from_db()
        assignment.released_at = assignment.released_at or timezone.now()
        trail.save(assignment, "released", reason=reason)
        advance(sample)


def leave_out(sample: Sample, procedure: Procedure, reason: str) -> None:
    with trail.transaction():
        sample = _open(sample)
        left_out = [*sample.left_out.all(), procedure]
        trail.save(sample, "left a procedure out", reason=reason, related={"left_out": left_out})
        advance(sample)


def follow_erasure(procedure: Procedure, **kwargs: Any) -> None:
    """A patient's opt-out erases a video even while it is held."""
    if procedure.video and procedure.video.erased_at:
        for sample in Sample.objects.filter(stage__in=OPEN, drawn__procedure=procedure, drawn__hold__isnull=False):
            leave_out(sample, procedure, "Its video was erased")


def _open(sample: Sample) -> Sample:
    sample.refresh_from_db()
    if not sample.is_open:
        raise ValidationError(f"{sample} is {sample.get_stage_display().lower()}.")
    return sample


def _finish(sample: Sample) -> None:
    agreed = sheets.standing(sheets.consensus_answers(sample))
    # Items with the same answers are written together: `bulk_update` would hold the trail's lock far longer.
    groups: dict[tuple[str, ...], list[int]] = {}
    for item, given in sheets.originals(sample).items():
        groups.setdefault((agreed.get(item, given[0]), *given), []).append(item)
    for (result, *own), ids in groups.items():
        Item.objects.filter(pk__in=ids).update(result=result, originals=own)
    sample.results_sha256 = proofs.digest_of_results(sample)
    _close(sample, Stage.FINISHED)
    notices.report_finish(sample)


def _close(sample: Sample, stage: Stage, reason: str = "") -> None:
    sample.stage, sample.closed_at = stage, timezone.now()
    trail.save(sample, stage.value, reason=reason)
    for hold in Hold.objects.filter(pk__in=sample.drawn.values("hold"), released_at=None):
        release_hold(hold, f"{sample} is {stage.value}")
