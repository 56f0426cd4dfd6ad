"""Inviting people and changing what they may do. Each of them chooses their own password, at a link."""

from collections.abc import Collection
from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Model
from django.template.loader import render_to_string

from audit import trail
from surveillance.access.rules import Role
from surveillance.accounts.models import User
from surveillance.outbox.mail import queue_mail


def invite(*, sites: Collection[Model] = (), **values: Any) -> User:
    """Add a person and, where there is a mail server, send them their link. No sites means all of them."""
    person = User(all_sites=not sites, **values)
    person.set_unusable_password()
    with trail.transaction():
        person.full_clean()
        trail.save(person, "invited", related={"sites": sites})
        if settings.MAIL_CONFIGURED and person.is_active:
            send_link(person)
    return person


def change_person(person: User, *, sites: Collection[Model] | None = None, reason: str = "", **values: Any) -> User:
    with trail.transaction():
        person = User.objects.get(pk=person.pk)
        # Whoever could redirect a person's reset links could sign in their name.
        if values.pop("email", person.email).lower() != person.email:
            raise ValidationError({"email": "An address cannot be changed. Close this account and invite the new one."})
        for name, value in values.items():
            setattr(person, name, value)
        if sites is not None:
            person.all_sites = not sites
        person.full_clean()
        trail.save(person, reason=reason, related=None if sites is None else {"sites": sites})
        if not User.objects.filter(role=Role.ADMINISTRATOR, all_sites=True, is_active=True).exists():
            raise ValidationError("That would leave no administrator of all sites.")
    return person


def send_link(person: User) -> None:
    """Mail an invitation or, once the person has joined, a reset link."""
    if not settings.MAIL_CONFIGURED:
        raise ValidationError(
            "No mail server is set. Whoever runs the server can use `cadewatch manage password_link`."
        )
    if not person.is_active:
        raise ValidationError(f"{person} may not sign in.")
    subject = "Choose a new password" if person.has_joined else "You are invited"
    with trail.transaction():
        body = render_to_string("accounts/link.txt", {"person": person, "link": _link(person)})
        queue_mail([person.email], f"[cadewatch] {subject}", body, confidential=True)
        trail.record("sent reset link" if person.has_joined else "sent invitation", person)


def may_hand_over_link(person: User) -> bool:
    """An administrator sees a link only where it cannot be mailed, and never for an account that is in use."""
    return person.is_active and not person.has_joined and not settings.MAIL_CONFIGURED


def reveal_link(person: User) -> str:
    trail.record("revealed password link", person)
    return _link(person)


def remove_second_factor(person: User, reason: str) -> None:
    """For someone who has lost their phone and their recovery codes."""
    with trail.transaction():
        Authenticator.objects.filter(user=person).delete()
        trail.record("removed second factor", person, reason=reason)
        body = "An administrator has removed the second factor from your cadewatch account. Please set it up again."
        queue_mail([person.email], "[cadewatch] Your second factor was removed", body)


def _link(person: User) -> str:
    key = f"{user_pk_to_url_str(person)}-{default_token_generator.make_token(person)}"
    return str(get_adapter().get_reset_password_from_key_url(key))
