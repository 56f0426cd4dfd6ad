"""The pages on which people look after their own account."""

from allauth.account.utils import perform_login
from allauth.mfa.utils import is_mfa_enabled
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from surveillance.access.rules import EVERYONE, PUBLIC, Rule, only, signed_in
from surveillance.accounts import first_run
from surveillance.accounts.forms import FirstAdministratorForm, TokenForm
from surveillance.accounts.tokens import issue_token, revoke_token
from surveillance.pages.forms import bind, form_page


@PUBLIC
def setup(request: HttpRequest, key: str) -> HttpResponse:
    if not first_run.is_open(key):
        raise Http404
    return form_page(
        request,
        "Welcome",
        bind(FirstAdministratorForm, request),
        lambda form: perform_login(request, first_run.create_first_administrator(**form.cleaned_data)),
        submit="Create the administrator",
        intro="This account sets up the installation and invites everyone else.",
    )


@Rule(EVERYONE)
def me(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/me.html", {"title": "Your account", "second_factor": is_mfa_enabled(request.user)})


@only(EVERYONE)
def new_token(request: HttpRequest) -> HttpResponse:
    back = reverse("accounts:me")

    def act(form: TokenForm) -> HttpResponse:
        context = {
            "title": "Your new API token",
            "intro": "Copy it now: it is not shown again. Send it as the header “Authorization: Bearer TOKEN”.",
            "secret": issue_token(signed_in(request), **form.cleaned_data),
            "back": back,
        }
        return render(request, "accounts/secret.html", context)

    intro = "A program that holds the token can do through the API all that you can."
    return form_page(request, "New API token", bind(TokenForm, request), act, submit="Create", intro=intro, back=back)


@only(EVERYONE)
@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    revoke_token(get_object_or_404(signed_in(request).tokens, pk=pk))
    messages.success(request, "The token is revoked.")
    return redirect("accounts:me")
