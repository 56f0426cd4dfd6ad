import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone

from audit import trail
from surveillance.accounts.models import Token, User


def digest(secret: str) -> str:
    # A plain hash is enough: the secret is 256 random bits, and no password.
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(user: User, name: str, days: int = 365) -> str:
    """The new token's secret, which is not kept and cannot be shown again."""
    secret = f"cw_{secrets.token_urlsafe(32)}"
    token = Token(user=user, name=name, digest=digest(secret), expires_at=timezone.now() + timedelta(days=days))
    token.full_clean()
    trail.save(token, "issued")
    return secret


def revoke_token(token: Token) -> None:
    trail.delete(token, "revoked")
