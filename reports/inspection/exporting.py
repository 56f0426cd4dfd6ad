"""Asking for an export, and making it."""

import hashlib
import json
import tempfile
from datetime import date, timedelta
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.db.transaction import on_commit
from django.utils import timezone

from audit import trail
from audit.hashing import sha256_of
from audit.models import Entry
from reports.content import Content, Finding, Imprint, Section, Table, Text
from reports.drafting import actor_name
from reports.inspection import MANIFEST
from reports.inspection.contents import WHAT_IS_IN_IT, Contents
from reports.keys import SealError
from reports.models import Export
from reports.months import YEARS
from reports.recomputing import FORMAT
from reports.seals import current_seal
from reports.store import StoredReportError

LEASE = timedelta(minutes=15)
MOST_ATTEMPTS = 3


def request_export(first_day: date, last_day: date) -> Export:
    from reports.tasks import make_exports

    if first_day.year not in YEARS:
        raise ValidationError({"first_day": f"Give a day from {YEARS[0]} on."})
    if not first_day <= last_day <= timezone.localdate():
        raise ValidationError({"last_day": "Give a day from the first one up to today."})
    export = Export(first_day=first_day, last_day=last_day, requested_by=actor_name())
    with trail.transaction():
        trail.save(export, "requested")
        on_commit(lambda: make_exports.delay(), robust=True)
    return export


def waiting() -> QuerySet[Export]:
    return Export.objects.filter(file_name="", problem="", due_at__lte=timezone.now())


def make_export(export: Export) -> None:
    """This may run twice at once, or die anywhere: the lease runs out, and the sweep starts it again."""
    taken = waiting().filter(pk=export.pk, attempts=export.attempts)
    if not taken.update(attempts=export.attempts + 1, due_at=timezone.now() + LEASE):
        return None
    if export.attempts >= MOST_ATTEMPTS:
        return _finish(export, problem=f"It was cut short {MOST_ATTEMPTS} times. Try a shorter period.")
    try:
        with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
            _write(export, file)
            size, sha256 = file.tell(), sha256_of(file)
            name = default_storage.save(f"exports/{export.number}.zip", File(file))
    except (SealError, StoredReportError) as error:
        return _finish(export, problem=str(error))
    return _finish(export, file_name=name, sha256=sha256, size=size)


def open_export(export: Export) -> IO[bytes]:
    try:
        file: IO[bytes] = default_storage.open(export.file_name)
    except OSError as error:
        raise StoredReportError(f"The file of export {export.number} is missing or cannot be read.") from error
    trail.record("downloaded", export)
    return file


def _finish(export: Export, **values: Any) -> None:
    with trail.transaction():
        export.refresh_from_db()
        if not export.file_name:
            for name, value in {"problem": "", **values}.items():
                setattr(export, name, value)
            trail.save(export, "failed" if export.problem else "made")
        elif spare := values.get("file_name"):
            on_commit(lambda: default_storage.delete(spare), robust=True)


def _write(export: Export, file: IO[bytes]) -> None:
    head = Entry.objects.only("sequence", "hash")[0]
    contents, listed = Contents(export.first_day, export.last_day, head.sequence), {}
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, content in contents.files():
            archive.writestr(name, content)
            listed[name] = {"sha256": hashlib.sha256(content).hexdigest(), "size": len(content)}
            Export.objects.filter(pk=export.pk).update(due_at=timezone.now() + LEASE)
        days = {"first_day": str(export.first_day), "last_day": str(export.last_day)}
        manifest = {"format": FORMAT, "kind": "export", **days, "files": listed, "trail": contents.trail_ends()}
        archive.writestr(MANIFEST, _sealed_manifest(export, manifest | {"audit_head": head.hash}))


def _sealed_manifest(export: Export, manifest: dict[str, Any]) -> bytes:
    from reports.pdf.document import render
    from reports.sealing import seal_pdf

    files, seal = manifest["files"], current_seal()
    holds = f"{len(files):,} files, with {manifest['trail']['entries']:,} entries of the audit trail."
    check = (
        "To check it, run “cadewatch verify EXPORT.zip --trust CERT.pem” with the certificate that the issuer gave you"
        " by another way. This export holds dates of procedures, serial numbers and the names of staff."
    )
    rows = [(name, f"{one['size']:,}", one["sha256"]) for name, one in files.items()]
    sections = [
        Section("Contents", [Finding("Manifest", holds), Text(check), Table(("File", "Holds"), WHAT_IS_IN_IT, (1, 3))]),
        Section("Files", [Table(("File", "Bytes", "SHA-256"), rows, (0.3, 0.14, 0.56))]),
    ]
    period = f"{export.first_day} to {export.last_day} (UTC)"
    content = Content("Export for inspection", period, "All sites and vendors", sections, settings.SYNTHETIC)
    imprint = Imprint(
        export.number, timezone.now(), export.requested_by, seal.fingerprint, audit_head=manifest["audit_head"]
    )
    return seal_pdf(
        render(content, imprint), json.dumps(manifest, sort_keys=True).encode(), seal, settings.TIMESTAMP_URL
    )
