"""The addresses of django-allauth that this product uses, each under a rule. It has no sign-up."""

from allauth.account import urls as account_urls
from allauth.socialaccount import views as provider_views
from allauth.socialaccount.providers.openid_connect import views as oidc_views
from django.conf import settings
from django.urls import URLPattern, include, path
from django.views.generic import RedirectView

from surveillance.access.rules import EVERYONE, PUBLIC, only


def _named(*names: str) -> list[URLPattern]:
    return [pattern for pattern in account_urls.urlpatterns if pattern.name.removeprefix("account_") in names]


_second_factor = path("2fa/", include("allauth.mfa.urls"))
urlpatterns = [
    *only(EVERYONE).over([_second_factor, *_named("reauthenticate", "change_password", "set_password")]),
    *PUBLIC.over(
        [
            *_named("login", "logout", "inactive", "reset_password", "reset_password_done"),
            *_named("reset_password_from_key_done", "reset_password_from_key"),
            path("signup/", RedirectView.as_view(pattern_name=settings.LOGIN_URL), name="account_signup"),
            path("oidc/<provider_id>/login/", oidc_views.login, name="openid_connect_login"),
            path("oidc/<provider_id>/login/callback/", oidc_views.callback, name="openid_connect_callback"),
            path("oidc/cancelled/", provider_views.login_cancelled, name="socialaccount_login_cancelled"),
        ]
    ),
]
# The code is asked for between the password and being signed in.
PUBLIC(_second_factor.resolve("2fa/authenticate/").func)
