"""An invented person in each role."""

import secrets

from audit import signatures, trail
from audit.context import acting_as
from cadewatch.demo import story
from surveillance.access.rules import Role
from surveillance.accounts.models import User
from surveillance.registry.models import Vendor


def person(role: Role) -> User:
    email = f"{role.value}@demo.invalid"
    if user := User.objects.filter(email=email).first():
        return user
    vendor = Vendor.objects.get(name=story.DEVICES[0].vendor) if role == Role.VENDOR else None
    user = User(email=email, name=f"Invented {role.value}", role=role, vendor=vendor, all_sites=True)
    user.set_unusable_password()
    trail.save(user)
    return user


def signer() -> signatures.Signer:
    """The officer, who signs with a password as anybody does."""
    officer = person(Role.OFFICER)
    return signatures.identify(officer, _renew_password(officer))


def new_passwords() -> dict[str, str]:
    """By e-mail address. They are shown once and kept nowhere."""
    with acting_as(story.ACTOR):
        return {user.email: _renew_password(user) for user in map(person, Role)}


def _renew_password(user: User) -> str:
    password = secrets.token_hex(8)
    user.set_password(password)
    trail.save(user)
    return password
