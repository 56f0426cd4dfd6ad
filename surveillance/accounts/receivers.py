"""Sign-ins, and changes to second factors, go into the trail."""

from typing import Any

from allauth.mfa import signals as mfa
from django.contrib.auth import signals as auth
from django.dispatch import Signal, receiver

from audit import trail
from audit.context import acting_as
from surveillance.accounts.models import User

ACTIONS = {
    auth.user_logged_in: "signed in",
    auth.user_logged_out: "signed out",
    mfa.authenticator_added: "added second factor",
    mfa.authenticator_removed: "removed second factor",
    mfa.authenticator_reset: "renewed recovery codes",
}


@receiver(list(ACTIONS))
def record_own_act(signal: Signal, user: User | None, authenticator: Any = None, **details: Any) -> None:
    if user:
        with acting_as(user):
            trail.record(ACTIONS[signal], user, after=authenticator and {"kind": authenticator.type})


@receiver(auth.user_login_failed)
def record_wrong_password(credentials: dict[str, Any], **details: Any) -> None:
    # What was typed is not kept unless it names an account: people type passwords into the wrong box.
    person = User.objects.filter(email=str(credentials.get("email", "")).lower()).first()
    trail.record("sign-in refused", person, after={"method": "password"})


@receiver(mfa.authentication_failed)
def record_wrong_code(user: User, **details: Any) -> None:
    trail.record("sign-in refused", user, after={"method": "second factor"})
