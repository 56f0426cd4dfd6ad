"""Notices when the records no longer give what a baseline was signed on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from audit import signatures, trail
from audit.models import Signature
from surveillance.intake.models import Procedure
from surveillance.plans import grounds
from surveillance.plans.models import Baseline, BaselineFlag, BaselineProcedure, Plan
from surveillance.registry.signals import DeploymentChange


def follow_procedures(procedures: Sequence[Procedure], **kwargs: Any) -> None:
    for member, cause in grounds.changed(BaselineProcedure.objects.filter(procedure__in=procedures)):
        about = {"baseline_id": member.baseline_id, "procedure_id": member.procedure_id}
        if not BaselineFlag.objects.filter(**about).exists():
            trail.save(BaselineFlag(**about, cause=cause), "flagged")


def list_affected_baselines(change: DeploymentChange, **kwargs: Any) -> None:
    """Runs after intake has moved the procedures, which is what flags a baseline."""
    members = BaselineProcedure.objects.select_related("baseline__unit__product")
    for baseline, moved in Counter(member.baseline for member in grounds.moved_by(change, members)).items():
        change.flagged("Baselines", str(baseline), baseline.get_absolute_url(), moved)


def unlike_signed(records: Any) -> Iterator[str]:
    """For `audit verify`: the records of a queryset whose `signed_content` no signature binds."""
    meta = records.model._meta
    signed = set(Signature.objects.filter(subject_type=meta.label_lower).values_list("subject_id", "content_sha256"))
    for record in records.iterator(200):
        digest = signatures.digest(record.signed_content)
        # Asked again, for one may have been signed since the others were read.
        again = signatures.signatures_of(records.model, [record.pk]).filter(content_sha256=digest)
        if (str(record.pk), digest) not in signed and not again.exists():
            yield f"{meta.verbose_name.capitalize()} {record.pk} is not as it was signed."


def check_signatures() -> Iterator[str]:
    yield from unlike_signed(Plan.objects.all())
    yield from unlike_signed(Baseline.objects.prefetch_related("members"))
