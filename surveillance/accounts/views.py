"""The administrator's pages about people."""

from allauth.mfa.utils import is_mfa_enabled
from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from surveillance.access.rules import ADMINISTRATORS, OVERSEERS, Rule, only
from surveillance.access.scopes import get_visible
from surveillance.accounts import people
from surveillance.accounts.forms import InvitationForm, PersonForm, ReasonForm
from surveillance.accounts.models import User
from surveillance.pages.details import detail_page
from surveillance.pages.filters import Filters, search
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, itself, list_page
from surveillance.pages.values import Badge

# An administrator who is limited to some sites could otherwise lift that limit.
SEEING_PEOPLE = Rule(OVERSEERS, ADMINISTRATORS, all_sites=True)
MANAGING_PEOPLE = only(ADMINISTRATORS, all_sites=True)


class PeopleFilters(Filters):
    search = search("name", "email")

    class Meta:
        model = User
        fields = ["search", "role", "is_active"]


def state(person: User) -> Badge:
    if not person.is_active:
        return Badge("Closed")
    return Badge("Active", "good") if person.has_joined else Badge("Invited", "warning")


def sites(person: User) -> object:
    return "All sites" if person.all_sites else list(person.sites.all())


@SEEING_PEOPLE
def everyone(request: HttpRequest) -> HttpResponse:
    columns = [
        Column("Name", itself),
        Column("Email", "email"),
        Column("Role", "get_role_display"),
        Column("Sites", sites),
        Column("State", state),
        Column("Last sign-in", "last_login"),
    ]
    actions = [Link("Invite someone", reverse("accounts:invite"))]
    rows = User.objects.prefetch_related("sites")
    return list_page(request, "People", rows, columns, filters=PeopleFilters, actions=actions)


@SEEING_PEOPLE
def person(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_visible(User, request.user, pk=pk)
    has_second_factor = is_mfa_enabled(person)
    facts = {
        "Email": person.email,
        "Role": person.get_role_display(),
        **({"Vendor": person.vendor} if person.vendor else {}),
        "Sites": sites(person),
        "State": state(person),
        "Second factor": has_second_factor,
        "Last sign-in": person.last_login,
    }
    actions = [
        Link("Edit", reverse("accounts:edit", args=[pk])),
        Link("Send a reset link" if person.has_joined else "Invite again", reverse("accounts:link", args=[pk])),
    ]
    if has_second_factor:
        actions.append(Link("Remove second factor", reverse("accounts:second-factor", args=[pk])))
    return detail_page(request, person, facts, actions=actions, history_of=person.tokens.all())


def _hand_over(request: HttpRequest, person: User) -> HttpResponse:
    context = {
        "title": f"Invitation for {person}",
        "intro": "No mail server is set, so pass this link on yourself. It works once, for three days.",
        "secret": people.reveal_link(person),
        "back": person.get_absolute_url(),
    }
    return render(request, "accounts/secret.html", context)


@MANAGING_PEOPLE
def invite(request: HttpRequest) -> HttpResponse:
    def act(form: InvitationForm) -> User | HttpResponse:
        person = people.invite(**form.cleaned_data)
        return _hand_over(request, person) if people.may_hand_over_link(person) else person

    return form_page(
        request,
        "Invite someone",
        bind(InvitationForm, request, initial={"role": "officer"}),
        act,
        submit="Invite",
        done="The invitation is on its way.",
        intro="They get a link at which they choose their own password.",
        back=reverse("accounts:people"),
    )


@MANAGING_PEOPLE
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_visible(User, request.user, pk=pk)
    return form_page(
        request,
        f"Edit {person}",
        bind(PersonForm, request, instance=person),
        lambda form: people.change_person(person, **form.cleaned_data),
        back=person.get_absolute_url(),
    )


@MANAGING_PEOPLE
def link(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_visible(User, request.user, pk=pk)

    def act(form: forms.Form) -> User | HttpResponse:
        if people.may_hand_over_link(person):
            return _hand_over(request, person)
        people.send_link(person)
        return person

    return form_page(
        request,
        f"A password link for {person}",
        bind(forms.Form, request),
        act,
        submit="Make the link",
        done=f"The link is on its way to {person.email}.",
        intro="They choose their own password at it.",
        back=person.get_absolute_url(),
    )


@MANAGING_PEOPLE
def second_factor(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_visible(User, request.user, pk=pk)

    def act(form: ReasonForm) -> User:
        people.remove_second_factor(person, form.cleaned_data["reason"])
        return person

    title, back = f"Remove the second factor of {person}", person.get_absolute_url()
    return form_page(request, title, bind(ReasonForm, request), act, submit="Remove", done="Removed.", back=back)
