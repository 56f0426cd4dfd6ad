"""How django-allauth is fitted to this product: nobody signs up, and mail goes through the outbox."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.contrib import messages
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse

from audit import trail
from surveillance.accounts.models import User
from surveillance.outbox.mail import absolute_url, queue_mail


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        message = self.render_mail(template_prefix, email, context)
        queue_mail([email], message.subject, message.body, confidential=True)

    def get_reset_password_from_key_url(self, key: str) -> str:
        uid, _, secret = key.partition("-")
        return absolute_url(reverse("account_reset_password_from_key", args=[uid, secret]))


class ProviderAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """The provider says who someone is. Only an invitation, to an address that it vouches for, lets them in."""
        sociallogin.state["process"] = "login"
        if sociallogin.is_existing:
            return
        vouched = [address.email.lower() for address in sociallogin.email_addresses if address.verified]
        user = User.objects.filter(email__in=vouched, is_active=True).first()
        # A second identity with the same address is somebody else, to whom the address was passed on.
        if user is None or user.socialaccount_set.exists():  # type: ignore[attr-defined]
            trail.record("sign-in refused", user, after={"method": "single sign-on"})
            messages.error(request, "That identity has no account here. Ask an administrator for an invitation.")
            raise ImmediateHttpResponse(redirect("account_login"))
        with trail.transaction():
            sociallogin.user = sociallogin.account.user = user
            sociallogin.account.save()
            trail.record("linked single sign-on", user, after={"identity": sociallogin.account.uid})
