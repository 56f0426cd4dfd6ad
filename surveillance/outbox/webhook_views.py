from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from surveillance.access.rules import ADMINISTRATORS, only
from surveillance.access.scopes import get_visible
from surveillance.outbox import webhooks
from surveillance.outbox.addresses import NONE_ALLOWED
from surveillance.outbox.models import Webhook
from surveillance.pages.details import detail_page
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, Table, itself, list_page
from surveillance.pages.values import Badge

MANAGING_WEBHOOKS = only(ADMINISTRATORS, all_sites=True)
FIELDS = ["name", "url", "site", "paused"]
CALLS_SHOWN = 20


class WebhookForm(forms.ModelForm[Webhook]):
    class Meta:
        model = Webhook
        fields = FIELDS


def _allowed() -> str:
    listed = ", ".join(settings.WEBHOOK_ADDRESSES)
    return f"Addresses must be at or beneath: {listed}" if listed else NONE_ALLOWED


def _state(webhook: Webhook) -> Badge:
    return Badge("Paused", "warning") if webhook.paused else Badge("Active", "good")


def _show_secret(request: HttpRequest, webhook: Webhook) -> HttpResponse:
    context = {
        "title": f"The secret of {webhook}",
        "intro": "Copy it now: it is not shown again. The receiver checks each call's signature with it.",
        "secret": webhook.secret,
        "back": webhook.get_absolute_url(),
    }
    return render(request, "accounts/secret.html", context)


@MANAGING_WEBHOOKS
def listing(request: HttpRequest) -> HttpResponse:
    columns = [
        Column("Name", itself),
        Column("Address", "url"),
        Column("Site", lambda webhook: webhook.site or "Every site"),
        Column("State", _state),
    ]
    return list_page(
        request,
        "Webhooks",
        Webhook.objects.select_related("site"),
        columns,
        actions=[Link("Add a webhook", reverse("outbox:add-webhook"))],
        intro=f"Signed calls that tell other systems of alerts and decisions, with no patient data. {_allowed()}",
        empty="No webhooks yet.",
    )


@MANAGING_WEBHOOKS
def add(request: HttpRequest) -> HttpResponse:
    def act(form: WebhookForm) -> HttpResponse:
        return _show_secret(request, webhooks.save_webhook(Webhook(), **form.cleaned_data))

    form, back = bind(WebhookForm, request), reverse("outbox:webhooks")
    return form_page(request, "Add a webhook", form, act, submit="Add", intro=_allowed(), back=back)


@MANAGING_WEBHOOKS
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    webhook = get_visible(Webhook, request.user, pk=pk)
    columns = [
        Column("Queued", "queued_at"),
        Column("Event", "event"),
        Column("State", "state"),
        Column("Attempts", "attempts", numeric=True),
        Column("Trouble", "last_error"),
    ]
    actions = {"Change": "change-webhook", "Replace the secret": "replace-secret", "Remove": "remove-webhook"}
    return detail_page(
        request,
        webhook,
        {"Address": webhook.url, "Site": webhook.site or "Every site", "State": _state(webhook)},
        actions=[Link(label, reverse(f"outbox:{name}", args=[pk])) for label, name in actions.items()],
        template="outbox/webhook.html",
        table=Table(columns, webhook.calls.all()[:CALLS_SHOWN], "No calls yet."),
    )


@MANAGING_WEBHOOKS
def change(request: HttpRequest, pk: int) -> HttpResponse:
    webhook = get_visible(Webhook, request.user, pk=pk)
    return form_page(
        request,
        f"Change {webhook}",
        bind(WebhookForm, request, instance=webhook),
        lambda form: webhooks.save_webhook(webhook, **form.cleaned_data),
        intro=_allowed(),
        back=webhook.get_absolute_url(),
    )


@MANAGING_WEBHOOKS
def replace_secret(request: HttpRequest, pk: int) -> HttpResponse:
    webhook = get_visible(Webhook, request.user, pk=pk)
    return form_page(
        request,
        f"Replace the secret of {webhook}",
        bind(forms.Form, request),
        lambda form: _show_secret(request, webhooks.replace_secret(webhook)),
        submit="Replace the secret",
        intro="The old secret stops working at once. Calls that the receiver refuses meanwhile are sent again.",
        back=webhook.get_absolute_url(),
    )


@MANAGING_WEBHOOKS
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    webhook = get_visible(Webhook, request.user, pk=pk)

    def act(form: forms.Form) -> str:
        webhooks.remove_webhook(webhook)
        return reverse("outbox:webhooks")

    return form_page(
        request,
        f"Remove {webhook}",
        bind(forms.Form, request),
        act,
        submit="Remove",
        done="The webhook is removed.",
        intro="Calls that still wait for it are dropped.",
        back=webhook.get_absolute_url(),
    )


@MANAGING_WEBHOOKS
@require_POST
def test(request: HttpRequest, pk: int) -> HttpResponse:
    webhook = get_visible(Webhook, request.user, pk=pk)
    webhooks.send_test(webhook)
    messages.success(request, "A test call is queued.")
    return redirect(webhook)
