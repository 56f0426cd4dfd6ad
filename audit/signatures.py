"""Electronic signatures. The edge checks the password with `identify`; a use case then takes the `Signer`."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth.base_user import AbstractBaseUser
from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.utils import timezone

from audit import trail
from audit.context import acting_as
from audit.models import Entry, Signature
from audit.snapshots import encode

REFUSED = "gave a wrong password to sign"
MOST_WRONG_PASSWORDS = 5
LOCKED_MINUTES = 15


@dataclass(frozen=True)
class Signer:
    """A person who has just given their password again."""

    user: AbstractBaseUser


def identify(user: AbstractBaseUser, password: str) -> Signer:
    """Call this outside the use case's transaction, whose rollback would take a wrong attempt off the trail."""
    if not user.has_usable_password():
        raise ValidationError({"password": "Signing takes a password. Set one on your account page first."})
    since = timezone.now() - timedelta(minutes=LOCKED_MINUTES)
    if Entry.objects.filter(action=REFUSED, actor_id=user.pk, at__gte=since).count() >= MOST_WRONG_PASSWORDS:
        raise ValidationError({"password": f"Too many wrong passwords. Try again in {LOCKED_MINUTES} minutes."})
    if not user.check_password(password):
        with acting_as(user):
            trail.record(REFUSED, user)
        raise ValidationError({"password": "That is not your password. Nothing was signed."})
    return Signer(user)


def digest(content: object) -> str:
    """SHA-256 of bytes; or of JSON values, whatever the order of their keys."""
    if not isinstance(content, bytes):
        content = json.dumps(json.loads(encode([content])), sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()


def sign(signer: Signer, subject: Model, meaning: str, content: object) -> Signature:
    """Bind the signer's name, the time and `meaning` to `content`: what the signer was shown of `subject`."""
    signature = Signature(
        subject_type=subject._meta.label_lower,
        subject_id=str(subject.pk),
        signer_id=signer.user.pk,
        name=str(signer.user),
        meaning=meaning,
        signed_at=timezone.now(),
        content_sha256=digest(content),
    )
    with trail.transaction(), acting_as(signer.user):
        trail.save(signature)
        trail.record("signed", subject, after={"meaning": meaning, "sha256": signature.content_sha256})
    return signature


def signatures_of(model: type[Model], ids: Iterable[object]) -> QuerySet[Signature]:
    """Oldest first."""
    return Signature.objects.filter(subject_type=model._meta.label_lower, subject_id__in=[str(pk) for pk in ids])
