from collections.abc import Callable
from itertools import islice
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from reports import flags
from reports.delivery import send_to_new_contacts
from reports.issuing import signatures_on
from reports.models import Dispute, Draft, Flag, Frozen, Kind, Report
from reports.views.frame import certificate_response, finding, pdf_response, tabs
from surveillance.access.rules import MANAGERS, STAFF, Rule, only
from surveillance.access.scopes import get_visible, visible
from surveillance.analyses.models import Span
from surveillance.drift.versions import Selection
from surveillance.drift.views import comparison_url
from surveillance.pages.details import detail_page
from surveillance.pages.filters import Filters, search
from surveillance.pages.layout import Link
from surveillance.pages.lists import Column, Table, list_page
from surveillance.pages.values import Badge, show, subtitled

MOST_CHANGES_SHOWN = 50
# Past this, finding what has changed takes too long to do unasked.
MOST_COUNTED_AGAIN = 2000
NEWEST = 5
SEARCHED = ("number", "product__name", "compared__product__name", "compared__name", "reference__name")


def state(report: Any) -> Badge:
    if report.superseded:
        return Badge("Superseded")
    if report.flagged:
        return Badge("Records changed", "warning")
    if report.disputed:
        return Badge("Disputed", "warning")
    if report.draft_id is None:
        return Badge("Not signed")
    if report.vendor is None:
        return Badge("Internal")
    return Badge("Acknowledged", "good") if hasattr(report, "acknowledgement") else Badge("Issued", "good")


def number_column(heading: str, url_of: Callable[[Any], str], dated: str) -> Column:
    return Column(heading, lambda row: subtitled(Link(row.number, url_of(row)), show(getattr(row, dated).date())))


ABOUT = [
    Column("About", lambda one: subtitled(one.subject, ", ".join(filter(None, (one.kind.capitalize(), one.period))))),
    Column("Finding", finding),
]
COLUMNS = [number_column("Report", Report.get_absolute_url, "issued_at"), *ABOUT, Column("State", state)]
DELIVERIES = [
    Column("To", "mail.recipient"),
    Column("State", "mail.state"),
    Column("Sent", "mail.sent_at"),
    Column("Attempts", "mail.attempts", numeric=True),
    Column("Last error", "mail.last_error"),
]


class ReportFilters(Filters):
    search = search(*SEARCHED)

    class Meta:
        model = Report
        fields = ["kind", "site", "verdict"]


def listed() -> QuerySet[Report]:
    related = Report.objects.select_related(*Report.named_by, "acknowledgement", "supersedes", "superseded_by")
    return related.defer("snapshot", "supersedes__snapshot", "superseded_by__snapshot").annotate(
        flagged=Exists(Flag.objects.filter(report=OuterRef("pk"))),
        superseded=Exists(Report.objects.filter(supersedes=OuterRef("pk"))),
        disputed=Exists(Dispute.objects.filter(report=OuterRef("pk"), outcome="")),
    )


def panel(request: HttpRequest) -> dict[str, Any]:
    return {"table": Table(COLUMNS, visible(listed(), request.user)[:NEWEST])}


def named(frozen: Frozen) -> str:
    return f"{frozen} ({frozen.get_kind_display().lower()})"


def facts_of(frozen: Frozen) -> dict[str, object]:
    subject = {
        "Product": frozen.product,
        "Version": frozen.compared,
        "Against": frozen.reference,
        "Upgrade": frozen.upgrade,
        "Alert": frozen.alert,
    }
    return {
        **{label: record for label, record in subject.items() if record},
        "Period": frozen.period,
        "Site": frozen.site or "All sites",
        "Span": frozen.get_span_display().capitalize(),
        "Instrument": frozen.instrument,
        "For": frozen.vendor or "Internal use",
    }


@Rule(STAFF)
def reports(request: HttpRequest) -> HttpResponse:
    return list_page(
        request,
        "Reports",
        listed(),
        COLUMNS,
        filters=ReportFilters,
        actions=[
            Link("Draft a periodic report", reverse("reports:new_periodic")),
            Link("Draft a comparison", reverse("reports:new_comparison")),
        ],
        intro="Signed and sealed PDFs that a vendor or a regulator can check. An issued report never changes.",
        empty="None yet. Draft one here, or from the page of an upgrade or an alert.",
        **tabs(request),
    )


@Rule(STAFF)
def report(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_visible(listed(), request.user, pk=pk)
    raised = [] if shown.successor else list(shown.flags.all())
    lists_changes = bool(raised) and ("changes" in request.GET or shown.counted.count() <= MOST_COUNTED_AGAIN)
    changes = flags.changes(shown) if lists_changes else {}
    actions = [
        Link("Download PDF", reverse("reports:pdf", args=[pk])),
        Link("Seal certificate", reverse("reports:certificate", args=[pk])),
    ]
    if not shown.successor:
        actions.append(Link("Correct", reverse("reports:correct", args=[pk])))
    if shown.kind == Kind.COMPARISON and shown.reference and shown.compared:
        selection = Selection(shown.reference, shown.compared, Span(shown.span), shown.site, shown.instrument)
        actions.append(Link("Compare as of today", comparison_url(selection)))
    issue = {"Issued": shown.issued_at, "Issued by": shown.issued_by, "SHA-256 of the PDF": shown.pdf_sha256}
    acknowledgement = getattr(shown, "acknowledgement", None)
    return detail_page(
        request,
        shown,
        facts_of(shown) | issue,
        actions=actions,
        history_of=filter(None, [*raised, acknowledgement, Draft(pk=shown.draft_id) if shown.draft_id else None]),
        template="reports/report.html",
        kind=shown.get_kind_display(),
        badge=finding(shown),
        flags=raised,
        lists_changes=lists_changes,
        changes=list(islice(changes.items(), MOST_CHANGES_SHOWN)),
        more_changes=max(0, len(changes) - MOST_CHANGES_SHOWN),
        signatures=signatures_on(shown.draft_id),
        acknowledgement=acknowledgement,
        disputes=visible(shown.disputes.all(), request.user),
        table=Table(DELIVERIES, shown.deliveries.select_related("mail"), "Not mailed: the vendor had no contact."),
    )


@only(MANAGERS)
@require_POST
def send(request: HttpRequest, pk: int) -> HttpResponse:
    sent = get_visible(listed(), request.user, pk=pk)
    try:
        send_to_new_contacts(sent)
        messages.success(request, "The report is in the outbox.")
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect(sent)


@Rule(STAFF)
def pdf(request: HttpRequest, pk: int) -> HttpResponse:
    return pdf_response(get_visible(listed(), request.user, pk=pk))


@Rule(STAFF)
def certificate(request: HttpRequest, pk: int) -> HttpResponse:
    return certificate_response(get_visible(listed(), request.user, pk=pk).certificate.encode())
