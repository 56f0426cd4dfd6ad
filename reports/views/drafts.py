from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from reports import forms, issuing
from reports.drafting import discard_draft, draft_again, draft_report
from reports.models import Draft, DraftState, Kind, Report
from reports.months import add_months
from reports.orders import TRENDS, order_by, same_subject
from reports.views.frame import attachment, tabs
from reports.views.issued import ABOUT, SEARCHED, facts_of, number_column
from surveillance.access.rules import MANAGERS, OFFICERS, OVERSEERS, Rule, only, signed_in
from surveillance.access.scopes import get_visible
from surveillance.drift.forms import SelectionForm
from surveillance.drift.models import Upgrade
from surveillance.intake.forms import ReasonForm
from surveillance.monitoring.models import Alert
from surveillance.pages.details import detail_page
from surveillance.pages.filters import Filters, search
from surveillance.pages.forms import add_refusal, bind, form_page
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, list_page
from surveillance.pages.values import Badge

DRAFTED = "Drafted. Read it, then sign it."
INTRO = "The draft freezes the records as they stand now. Nothing is sent until it is signed."


def state(draft: Draft) -> Badge:
    if draft.problem and draft.state == DraftState.SIGNED:
        return Badge("Sealing failed; will retry", "bad")
    waits = draft.state in (DraftState.UNSIGNED, DraftState.SIGNED)
    return Badge(draft.get_state_display(), "warning" if waits else "neutral")


COLUMNS = [number_column("Draft", Draft.get_absolute_url, "drafted_at"), *ABOUT, Column("State", state)]


class DraftFilters(Filters):
    search = search(*SEARCHED)

    class Meta:
        model = Draft
        fields = ["state", "site"]


def listed() -> QuerySet[Draft]:
    return Draft.objects.select_related(*Draft.named_by).defer("snapshot", "counted")


def trend_link(alert: Alert) -> Link | None:
    return Link("Draft a trend report", reverse("reports:new_trend", args=[alert.pk])) if alert.kind in TRENDS else None


def preview_response(draft: Draft) -> HttpResponse:
    return attachment(issuing.preview(draft), f"cadewatch-{draft.number}-draft.pdf", "application/pdf")


@Rule(OVERSEERS)
def drafts(request: HttpRequest) -> HttpResponse:
    return list_page(
        request,
        "Reports",
        listed() if request.GET.get("state") else listed().filter(state__in=(DraftState.UNSIGNED, DraftState.SIGNED)),
        COLUMNS,
        filters=DraftFilters,
        actions=[Link("Draft a periodic report", reverse("reports:new_periodic"))],
        intro="Drafts are watermarked, and stay here until they are signed and sealed.",
        empty="No draft is waiting.",
        **tabs(request),
    )


@Rule(OVERSEERS, OFFICERS)
def draft(request: HttpRequest, pk: int) -> HttpResponse:
    shown, user = get_visible(listed(), request.user, pk=pk), signed_in(request)
    form = bind(forms.SignForm, request, initial={"sha256": shown.sha256})
    if form.is_valid():
        try:
            issued = issuing.sign_draft(shown, form.signer(request), form.cleaned_data["sha256"])
        except ValidationError as error:
            add_refusal(form, error)
        else:
            messages.success(request, "The report is signed, sealed and issued." if issued else "You have signed it.")
            return redirect(issued or shown)
    signatures = list(issuing.signatures_on(pk))
    actions = [Link("Preview PDF", reverse("reports:preview", args=[pk]))]
    if shown.state in (DraftState.UNSIGNED, DraftState.SIGNED):
        actions += [Link("Draft again", reverse("reports:redraft", args=[pk]))]
        actions += [Link("Discard", reverse("reports:discard", args=[pk]))]
    may_sign = user.role in OFFICERS and user.pk not in (one.signer_id for one in signatures)
    drafted = {"Drafted": shown.drafted_at, "Drafted by": shown.drafted_by, "SHA-256 of the snapshot": shown.sha256}
    return detail_page(
        request,
        shown,
        facts_of(shown) | ({"Supersedes": shown.supersedes} if shown.supersedes_id else {}) | drafted,
        actions=actions,
        template="reports/draft.html",
        kind=shown.get_kind_display(),
        badge=state(shown),
        content=shown.content,
        signatures=signatures,
        form=form,
        meaning=issuing.MEANINGS[len(signatures)] if may_sign and shown.state == DraftState.UNSIGNED else "",
        is_last=len(signatures) + 1 == shown.signers,
        issued=Report.objects.filter(draft=shown).defer("snapshot").first(),
    )


@Rule(OVERSEERS)
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    return preview_response(get_visible(Draft, request.user, pk=pk))


@only(MANAGERS)
def new_periodic(request: HttpRequest) -> HttpResponse:
    last = add_months(timezone.localdate().replace(day=1), -1)
    form = bind(forms.PeriodicForm, request, initial={"first_month": add_months(last, -2), "last_month": last})
    return _new(request, "Draft a periodic report", form, kind=Kind.PERIODIC)


@only(MANAGERS)
def new_comparison(request: HttpRequest) -> HttpResponse:
    return _new(request, "Draft a comparison of versions", bind(forms.ComparisonForm, request), kind=Kind.COMPARISON)


@only(MANAGERS)
def new_upgrade(request: HttpRequest, pk: int) -> HttpResponse:
    upgrade = get_visible(Upgrade, request.user, pk=pk)
    return _new(request, f"Draft a report: {upgrade}", bind(forms.NewForm, request), kind=Kind.UPGRADE, upgrade=upgrade)


@only(MANAGERS)
def new_trend(request: HttpRequest, pk: int) -> HttpResponse:
    alert = get_visible(Alert, request.user, pk=pk)
    return _new(request, f"Draft a trend report: {alert}", bind(forms.NewForm, request), kind=Kind.TREND, alert=alert)


@only(MANAGERS)
@require_POST
def from_comparison(request: HttpRequest) -> HttpResponse:
    form = SelectionForm(request.POST, signed_in(request))
    if form.is_valid():
        try:
            drafted = draft_report(order_by(signed_in(request), {"kind": Kind.COMPARISON, **form.cleaned_data}))
        except ValidationError as error:
            add_refusal(form, error)
        else:
            messages.success(request, DRAFTED)
            return redirect(drafted)
    return render(request, "pages/form.html", {"title": "Draft a comparison", "form": form, "submit": "Draft"})


@only(MANAGERS)
def correct(request: HttpRequest, pk: int) -> HttpResponse:
    wrong = get_visible(Report.objects.defer("snapshot"), request.user, pk=pk)
    return _drafting(
        request,
        f"Correct report {wrong.number}",
        bind(forms.CorrectionForm, request, initial=_choices_of(wrong.draft)),
        lambda values: draft_report(same_subject(wrong, supersedes=wrong, **values)),
    )


@only(MANAGERS)
def redraft(request: HttpRequest, pk: int) -> HttpResponse:
    old = get_visible(listed(), request.user, pk=pk)
    form = bind(forms.RedraftForm, request, initial=_choices_of(old))
    return _drafting(request, f"Replace draft {old.number}", form, lambda values: draft_again(old, **values))


@only(MANAGERS)
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(listed(), request.user, pk=pk)

    def act(form: ReasonForm) -> str:
        discard_draft(shown, form.cleaned_data["reason"])
        return reverse("reports:drafts")

    form, back = bind(ReasonForm, request), shown.get_absolute_url()
    return form_page(
        request, f"Discard draft {shown.number}", form, act, submit="Discard", done="Discarded.", back=back
    )


def _choices_of(draft: Draft | None) -> dict[str, Any]:
    return {name: getattr(draft, name) for name in forms.IssueForm.base_fields} if draft else {}


def _new(request: HttpRequest, title: str, form: forms.IssueForm, **subject: Any) -> HttpResponse:
    return _drafting(request, title, form, lambda values: draft_report(order_by(signed_in(request), values | subject)))


def _drafting(request: HttpRequest, title: str, form: forms.IssueForm, act: Callable[[Any], Draft]) -> HttpResponse:
    page = {"submit": "Draft", "done": DRAFTED, "intro": INTRO, "back": reverse("reports:reports")}
    return form_page(request, title, form, lambda form: act(form.cleaned_data), **page)
