"""A vendor's own pages. They name reports by number, since an id would tell how many others there are."""

from typing import Any

from django.contrib import messages
from django.db.models import F, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from audit.signatures import signatures_of
from reports import clips, delivery
from reports.disputes import DAYS_TO_ANSWER, raise_dispute
from reports.forms import GroundsForm
from reports.issuing import signatures_on
from reports.models import Dispute, ReleasedClip, Report
from reports.views import disputes, issued
from reports.views.frame import VENDORS, finding, pdf_response, tabs
from surveillance.access.rules import Rule, only, signed_in
from surveillance.access.scopes import get_visible, visible
from surveillance.pages.filters import Filters, search
from surveillance.pages.forms import bind, form_page
from surveillance.pages.lists import Column, Table, list_page
from surveillance.pages.values import Badge


def state(report: Any) -> Badge:
    if report.superseded:
        return Badge("Superseded")
    if report.disputed:
        return Badge("Disputed", "warning")
    return Badge("Acknowledged", "good") if hasattr(report, "acknowledgement") else Badge("New", "warning")


COLUMNS = [issued.number_column("Report", delivery.portal_url, "issued_at"), *issued.ABOUT, Column("State", state)]


class PortalFilters(Filters):
    search = search(*issued.SEARCHED)


def released() -> QuerySet[ReleasedClip]:
    """Not those that a corrected deployment has since shown to be of another vendor's device."""
    own = Q(procedure__deployment__version__product__vendor=F("dispute__report__vendor"))
    return ReleasedClip.objects.filter(own, withdrawn=False, procedure__video__erased_at=None)


def disputes_of(report: Report) -> list[Any]:
    """Each with its `signatures`, its `badge` and the `clip_numbers` of what has been released."""
    found: list[Any] = list(disputes.listed().filter(report=report))
    signed = list(signatures_of(Dispute, [one.pk for one in found]))
    numbers = list(released().filter(dispute__report=report).values_list("dispute", "number"))
    for one in found:
        one.signatures = [signature for signature in signed if signature.subject_id == str(one.pk)]
        one.clip_numbers = [number for pk, number in numbers if pk == one.pk]
        one.badge = disputes.state(one)
    return found


def panel(request: HttpRequest) -> dict[str, Any]:
    newest = visible(issued.listed(), request.user)[: issued.NEWEST]
    return {"table": Table(COLUMNS, newest, "No report has been issued to you yet.")}


@Rule(VENDORS)
def reports(request: HttpRequest) -> HttpResponse:
    return list_page(
        request,
        "Your reports",
        issued.listed(),
        COLUMNS,
        filters=PortalFilters,
        intro="Audits of your products' false positives. Download, check, acknowledge or dispute them here.",
        empty="No report has been issued to you yet.",
        **tabs(request),
    )


@Rule(VENDORS)
def report(request: HttpRequest, number: str) -> HttpResponse:
    shown: Any = get_visible(issued.listed(), request.user, number=number)
    context = {
        "title": str(shown),
        "kind": shown.get_kind_display(),
        "record": shown,
        "badge": finding(shown),
        "content": shown.content,
        "signatures": signatures_on(shown.draft_id),
        "acknowledgement": getattr(shown, "acknowledgement", None),
        "disputes": disputes_of(shown),
    }
    return render(request, "reports/portal_report.html", context)


@Rule(VENDORS)
def pdf(request: HttpRequest, number: str) -> HttpResponse:
    return pdf_response(get_visible(issued.listed(), request.user, number=number))


@only(VENDORS)
@require_POST
def acknowledge(request: HttpRequest, number: str) -> HttpResponse:
    shown = get_visible(issued.listed(), request.user, number=number)
    delivery.acknowledge(shown, signed_in(request))
    messages.success(request, "Receipt is acknowledged.")
    return redirect(delivery.portal_url(shown))


@only(VENDORS)
def dispute(request: HttpRequest, number: str) -> HttpResponse:
    shown = get_visible(issued.listed(), request.user, number=number)

    def act(form: GroundsForm) -> str:
        raise_dispute(shown, signed_in(request), form.cleaned_data["grounds"])
        return delivery.portal_url(shown)

    return form_page(
        request,
        f"Dispute report {number}",
        bind(GroundsForm, request),
        act,
        submit="Send",
        done="Your dispute is with a quality officer.",
        intro=f"A quality officer's signed answer is due within {DAYS_TO_ANSWER} days.",
        back=reverse("reports:portal_report", args=[number]),
    )


@Rule(VENDORS)
def clip(request: HttpRequest, number: str) -> HttpResponse:
    return clips.show_released(request, get_visible(released(), request.user, number=number))
