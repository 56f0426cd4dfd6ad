"""The mails of a review. None names a version, a patient or a date."""

from django.urls import reverse

from surveillance.access.rules import ADMINISTRATORS, OFFICERS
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
    """To the site's officers or, where it has none, to its administrators: somebody must hear of it."""
    subject = f"{sighting}: a reviewer saw a real lesion"
    body = (
        "A reviewer saw a real lesion in a procedure recorded as polyp-free. The patient may need to be followed up:"
        " please look at it now. The procedure has been taken out of the statistics, and its video is held."
    )
    if sighting.outcome == Outcome.WITHDRAWN:
        subject, body = f"{sighting} was taken back", "The reviewer undid or changed the answer “a real lesion”."
    site = sighting.procedure.room.site_id
    people = User.objects.responsible_for(site, OFFICERS) or User.objects.responsible_for(site, ADMINISTRATORS)
    body += f"\n\n{absolute_url(sighting.get_absolute_url())}\n"
    queue_mail([one.email for one in people], subject, body, key=f"sighting {sighting.pk} {sighting.outcome}")
