"""Sealed PDFs and exports, in Django's storage."""

import hashlib
from collections.abc import Iterator

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from audit import trail
from audit.hashing import sha256_of
from reports.models import Export, Report


class StoredReportError(Exception):
    """The stored file is not the one that was issued."""


def name_of(report: Report) -> str:
    return f"reports/{report.number}.pdf"


def file_name_of(report: Report) -> str:
    return f"cadewatch-{report.number}.pdf"


def keep(report: Report, pdf: bytes) -> None:
    """Call this holding the trail's lock, for a report that has no row yet: a file of its name is a dead attempt's."""
    report.pdf_sha256 = hashlib.sha256(pdf).hexdigest()
    default_storage.delete(name_of(report))
    default_storage.save(name_of(report), ContentFile(pdf))


def read(report: Report) -> bytes:
    try:
        with default_storage.open(name_of(report)) as file:
            pdf: bytes = file.read()
    except OSError as error:
        raise StoredReportError(f"The PDF of report {report.number} is missing or cannot be read.") from error
    if hashlib.sha256(pdf).hexdigest() != report.pdf_sha256:
        raise StoredReportError(f"The stored PDF of report {report.number} is not the one that was issued.")
    return pdf


def download(report: Report) -> bytes:
    pdf = read(report)
    trail.record("downloaded", report)
    return pdf


def check_stored_reports() -> Iterator[str]:
    for report in Report.objects.only("number", "pdf_sha256").iterator():
        try:
            read(report)
        except StoredReportError as error:
            yield str(error)


def check_stored_exports() -> Iterator[str]:
    for export in Export.objects.exclude(file_name=""):
        try:
            with default_storage.open(export.file_name) as file:
                if sha256_of(file) != export.sha256:
                    yield f"The stored file of export {export.number} is not the one that was made."
        except OSError:
            yield f"The file of export {export.number} is missing or cannot be read."
