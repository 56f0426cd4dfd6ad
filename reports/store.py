"""Sealed PDFs, in Django's storage."""

import hashlib
from collections.abc import Iterator

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from audit import trail
from reports.models import Report


class StoredReportError(Exception):
    """The stored PDF is not the one that was issued."""


def name_of(report: Report) -> str:
    return f"reports/{report.number}.pdf"


def keep(report: Report, pdf: bytes) -> None:
    report.pdf_sha256 = hashlib.sha256(pdf).hexdigest()
    default_storage.save(name_of(report), ContentFile(pdf))


def download(report: Report) -> bytes:
    pdf = _read(report)
    trail.record("downloaded", report)
    return pdf


def check_stored_reports() -> Iterator[str]:
    for report in Report.objects.only("number", "pdf_sha256").iterator():
        try:
            _read(report)
        except StoredReportError as error:
            yield str(error)


def _read(report: Report) -> bytes:
    try:
        with default_storage.open(name_of(report)) as file:
            pdf: bytes = file.read()
    except OSError as error:
        raise StoredReportError(f"The PDF of report {report.number} is missing or cannot be read.") from error
    if hashlib.sha256(pdf).hexdigest() != report.pdf_sha256:
        raise StoredReportError(f"The stored PDF of report {report.number} is not the one that was issued.")
    return pdf
