from itertools import islice
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from reports import flags, store
from reports.issuing import issue_report, period_of
from reports.models import Flag, Report
from surveillance.access.rules import MANAGERS, STAFF, Rule, only, signed_in
from surveillance.access.scopes import get_visible, visible
from surveillance.drift.forms import SelectionForm
from surveillance.drift.views import comparison_url, verdict_badge
from surveillance.pages.details import detail_page
from surveillance.pages.filters import Filters, search
from surveillance.pages.forms import add_refusal
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, Table, list_page
from surveillance.pages.values import Badge
from surveillance.stats.comparison import Verdict

MOST_CHANGES_SHOWN = 50
NEWEST = 5
FLAGGED = Badge("Records changed", "warning")
COLUMNS = [
    Column("Report", lambda report: Link(report.number, report.get_absolute_url())),
    Column("Version", "compared"),
    Column("Against", "reference"),
    Column("Finding", lambda report: verdict_badge(Verdict(report.verdict))),
    Column("Issued", "issued_at"),
    Column("State", lambda report: FLAGGED if report.flagged else "Issued"),
]


class ReportFilters(Filters):
    search = search("number", "compared__product__name", "compared__name", "reference__name")

    class Meta:
        model = Report
        fields = ["site", "verdict"]


def listed() -> QuerySet[Report]:
    flagged = Exists(Flag.objects.filter(report=OuterRef("pk")))
    return Report.objects.select_related(*Report.named_by).defer("snapshot").annotate(flagged=flagged)


def newest(request: HttpRequest) -> dict[str, Any]:
    return {"table": Table(COLUMNS, visible(listed(), request.user)[:NEWEST])}


def attachment(content: bytes, name: str, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=name)
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})


def pdf_response(report: Report) -> HttpResponse:
    try:
        return attachment(store.download(report), f"cadewatch-{report.number}.pdf", "application/pdf")
    except store.StoredReportError as error:
        return HttpResponse(f"{error} Restore it from a backup.", "text/plain", status=409)


@Rule(STAFF)
def reports(request: HttpRequest) -> HttpResponse:
    return list_page(
        request,
        "Reports",
        listed(),
        COLUMNS,
        filters=ReportFilters,
        actions=[Link("Compare versions", reverse("drift:compare"))],
        intro="Sealed PDFs that a vendor or a regulator can check. An issued report never changes.",
        empty="None yet. Compare two versions, and issue the result.",
    )


@Rule(STAFF)
def report(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(listed(), request.user, pk=pk)
    raised = list(shown.flags.all())
    changes = flags.changes(shown) if raised else {}
    facts = {
        "Version": shown.compared,
        "Against": shown.reference,
        "Span": shown.get_span_display().capitalize(),
        "Site": shown.site or "All sites",
        "Period": period_of(shown),
        "Instrument": shown.instrument,
        "Issued": shown.issued_at,
        "Issued by": shown.issued_by,
        "SHA-256 of the PDF": shown.pdf_sha256,
    }
    return detail_page(
        request,
        shown,
        facts,
        actions=[
            Link("Download PDF", reverse("reports:pdf", args=[pk])),
            Link("Seal certificate", reverse("reports:certificate", args=[pk])),
            Link("Compare as of today", comparison_url(shown.selection)),
        ],
        history_of=raised,
        template="reports/report.html",
        badge=verdict_badge(Verdict(shown.verdict)),
        flags=raised,
        changes=list(islice(changes.items(), MOST_CHANGES_SHOWN)),
        more_changes=max(0, len(changes) - MOST_CHANGES_SHOWN),
    )


@only(MANAGERS)
@require_POST
def issue(request: HttpRequest) -> HttpResponse:
    form = SelectionForm(request.POST, signed_in(request))
    if form.is_valid():
        try:
            issued = issue_report(form.selection())
        except ValidationError as error:
            add_refusal(form, error)
        else:
            messages.success(request, "The report is issued and sealed.")
            return redirect(issued)
    return render(request, "drift/compare.html", {"title": "The report was not issued", "form": form})


@Rule(STAFF)
def pdf(request: HttpRequest, pk: int) -> HttpResponse:
    return pdf_response(get_visible(Report, request.user, pk=pk))


@Rule(STAFF)
def certificate(request: HttpRequest, pk: int) -> HttpResponse:
    pem = get_visible(Report, request.user, pk=pk).certificate.encode()
    return attachment(pem, "cadewatch-trust.pem", "application/x-pem-file")
