"""What the pages about reports have in common: their tabs, and how a file is handed out."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.http import content_disposition_header

from reports import store
from reports.models import Frozen, Report
from surveillance.access.rules import Role
from surveillance.drift.presenting import verdict_badge
from surveillance.pages.layout import Link, permitted
from surveillance.pages.values import Badge
from surveillance.stats.comparison import Verdict

VENDORS = frozenset({Role.VENDOR})
TABS = {
    "Issued": "reports",
    "Reports": "portal",
    "Drafts": "drafts",
    "Disputes": "disputes",
    "Schedules": "schedules",
    "Exports": "exports",
    "Check a report": "check",
    "Seal": "seals",
}


def tabs(request: HttpRequest) -> dict[str, Any]:
    links = (Link(label, reverse(f"reports:{name}")) for label, name in TABS.items())
    return {"tabs": permitted(request, links), "template": "reports/list.html"}


def finding(frozen: Frozen) -> Badge:
    return verdict_badge(Verdict(frozen.verdict)) if frozen.verdict else Badge("Nothing to compare")


def attachment(content: bytes, name: str, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=name)
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})


def lost(error: store.StoredReportError) -> HttpResponse:
    return HttpResponse(f"{error} It has to be restored from a backup.", "text/plain", status=409)


def pdf_response(report: Report) -> HttpResponse:
    try:
        return attachment(store.download(report), store.file_name_of(report), "application/pdf")
    except store.StoredReportError as error:
        return lost(error)


def certificate_response(pem: bytes) -> HttpResponse:
    return attachment(pem, "cadewatch-trust.pem", "application/x-pem-file")
