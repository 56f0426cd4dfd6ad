"""The first administrator gets in by a link that only the server's console shows, and that dies with its use."""

from datetime import timedelta

from django.core import signing
from django.core.exceptions import ValidationError
from django.urls import reverse

from audit import trail
from surveillance.accounts.models import User

SALT = "first administrator"
LIFETIME = timedelta(days=1)


def setup_path() -> str | None:
    return None if User.objects.exists() else reverse("accounts:setup", args=[signing.dumps("setup", salt=SALT)])


def is_open(key: str) -> bool:
    try:
        signing.loads(key, salt=SALT, max_age=LIFETIME)
    except signing.BadSignature:
        return False
    return not User.objects.exists()


def create_first_administrator(email: str, name: str, password: str) -> User:
    with trail.transaction():
        if User.objects.exists():
            raise ValidationError("This installation has an administrator already.")
        return User.objects.create_superuser(email, name, password)
