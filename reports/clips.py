"""Releasing a cropped clip into a dispute: the one way that a picture reaches a vendor."""

from typing import cast

from django.core.exceptions import ValidationError
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse

from audit import signatures, trail
from reports import notices
from reports.disputes import require_open
from reports.models import CountedProcedure, Dispute, ReleasedClip
from surveillance.accounts.models import User
from surveillance.analyses import excerpts
from surveillance.analyses.models import Event
from surveillance.intake.models import Procedure

VIEWED = "viewed a clip for release"
MEANING = "I have viewed this clip, it shows nothing that identifies anybody, and I release it to the vendor."


def procedures_with_video(dispute: Dispute) -> QuerySet[CountedProcedure]:
    """Those that the report counted and that are still this vendor's, the most flagged frames first."""
    counted = dispute.report.counted.filter(
        procedure__deployment__version__product__vendor=dispute.report.vendor,
        procedure__video__isnull=False,
        procedure__video__erased_at=None,
    )
    return counted.select_related("procedure").order_by("-counts__1", "procedure")


def events_in(dispute: Dispute, procedure: Procedure) -> QuerySet[Event]:
    """The longest first."""
    if not procedures_with_video(dispute).filter(procedure=procedure).exists():
        return Event.objects.none()
    events = excerpts.events_of(procedure, excerpts.current_analysis(procedure))
    return events.order_by(F("first_frame") - F("last_frame"), "id")


def view_clip(request: HttpRequest, dispute: Dispute, procedure: Procedure, event: Event) -> HttpResponse:
    response = excerpts.show_clip(request, procedure, event.analysis, event.first_frame, event.last_frame)
    trail.record(VIEWED, dispute, after={"event": event.pk})
    return response


def release_clip(dispute: Dispute, procedure: Procedure, event: Event, signer: signatures.Signer) -> ReleasedClip:
    user = cast(User, signer.user)
    viewings = trail.history(dispute).filter(action=VIEWED, actor_id=user.pk)
    if not any(entry.values_after == {"event": event.pk} for entry in viewings):
        raise ValidationError("Play the clip first. Only an officer who has viewed it can release it.")
    try:
        content = excerpts.clip_of(event.analysis, event.first_frame, event.last_frame)
    except excerpts.Unavailable as error:
        raise ValidationError("Its video has been erased, or cannot be read.") from error
    with trail.transaction():
        require_open(dispute)
        if not events_in(dispute, procedure).filter(pk=event.pk).exists():
            raise ValidationError("This event is not one of the report's.")
        if dispute.clips.filter(event=event, withdrawn=False).exists():
            raise ValidationError("This clip has been released already.")
        clip = ReleasedClip(dispute=dispute, procedure=procedure, event=event, released_by=user.name)
        trail.save(clip, "released")
        signatures.sign(signer, clip, MEANING, content)
        notices.clip_released(clip)
    return clip


def withdraw_clip(clip: ReleasedClip, reason: str) -> None:
    clip.withdrawn = True
    trail.save(clip, "withdrawn", reason=reason)


def show_released(request: HttpRequest, clip: ReleasedClip) -> HttpResponse:
    event = clip.event
    return excerpts.show_clip(request, clip.procedure, event.analysis, event.first_frame, event.last_frame)
