"""The mails of a review. None names a version, a patient or a date."""

from django.urls import reverse

from surveillance.access.rules import OFFICERS
from surveillance.accounts.models import User
from surveillance.outbox.mail import absolute_url, queue_mail
from surveillance.review.models import Outcome, Sample, Sighting, Stage


def ask_reviewers(sample: Sample) -> None:
    subject, body = f"{sample} is waiting for you", "Please answer on your own. You can stop and go on at any time."
    if sample.stage == Stage.CONSENSUS:
        subject = f"{sample} needs your consensus"
        body = "All answers are in, and some differ. Please discuss those together, and agree to the outcome."
    addresses = sample.assignments.filter(released_at=None).values_list("reviewer__email", flat=True)
    link = absolute_url(reverse("review:mine"))
    queue_mail(addresses, subject, f"{body}\n\n{link}\n", key=f"review {sample.pk} {sample.stage}")


def report_finish(sample: Sample) -> None:
    body = f"Its results are ready.\n\n{absolute_url(sample.get_absolute_url())}\n"
    queue_mail([sample.drawn_by.email], f"{sample} is finished", body, key=f"review {sample.pk} finished")


def report_sighting(sighting: Sighting) -> None:
    subject = f"{sighting}: a reviewer saw a real lesion"
    body = (
        "A reviewer saw a real lesion in a procedure recorded as polyp-free. The patient may need to be followed up:"
        " please look at it now. The procedure has been taken out of the statistics, and its video is held."
    )
    if sighting.outcome == Outcome.WITHDRAWN:
        subject, body = f"{sighting} was taken back", "The reviewer undid or changed the answer “a real lesion”."
    officers = User.objects.addresses_to_tell(sighting.procedure.room.site_id, OFFICERS)
    body += f"\n\n{absolute_url(sighting.get_absolute_url())}\n"
    queue_mail(officers, subject, body, key=f"sighting {sighting.pk} {sighting.outcome}")
