from datetime import timedelta

from django.utils import timezone
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from surveillance.accounts.models import Token, User
from surveillance.accounts.tokens import digest


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        now = timezone.now()
        usable = Token.objects.filter(digest=digest(key), expires_at__gt=now, user__is_active=True)
        token = usable.select_related("user").first()
        if token is None:
            raise AuthenticationFailed("This token is unknown, expired or revoked.")
        if token.last_used_at is None or now - token.last_used_at > timedelta(minutes=5):
            usable.update(last_used_at=now)
        return token.user, token
