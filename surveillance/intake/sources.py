"""Adding and changing sources, and telling people when one is in trouble."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from audit import trail
from audit.buckets import Place
from surveillance.access.rules import ADMINISTRATORS, MANAGERS
from surveillance.accounts.models import User
from surveillance.intake import folders, settling, store
from surveillance.intake.models import Source, Trouble
from surveillance.outbox.mail import absolute_url, queue_mail
from surveillance.registry.records import refuse_retired

ADVICE = {
    Trouble.UNREACHABLE: (
        "Its folder cannot be opened. Check that the share is mounted or the bucket is there, "
        "that cadewatch may read it, and that it lies in CADEWATCH_SOURCES."
    ),
    Trouble.UNREADABLE: "Some of its files or subfolders cannot be read. Check their permissions.",
    Trouble.SILENT: "No new recording has arrived for longer than expected. Check the recorder and its share.",
    Trouble.DISK_FULL: "The server's disk is nearly full. Recordings wait at the source until there is room again.",
}


def add_source(**values: Any) -> Source:
    return save_source(Source(**values))


def save_source(source: Source, reason: str = "") -> Source:
    source.full_clean()
    stored = Source.objects.filter(pk=source.pk).first() or Source(retired=True)
    if not source.retired and (stored.retired or stored.folder != source.folder):
        source.folder = str(_checked_folder(source))
    if stored.room_id != source.room_id:
        refuse_retired(source.room)
    with trail.transaction():
        source.next_scan_at = timezone.now()
        source.trouble = "" if source.retired else source.trouble
        trail.save(source, reason=reason)
        if stored.pk and stored.polyp_free_only != source.polyp_free_only:
            for procedure in settling.procedures().filter(video__source=source):
                settling.store(procedure, "source's declaration changed")
    return source


def scan_soon(source: Source) -> None:
    from surveillance.intake.tasks import scan_if_due

    if source.retired:
        raise ValidationError("A retired source is not scanned.")
    with trail.transaction():
        Source.objects.filter(pk=source.pk).update(next_scan_at=timezone.now())
        trail.record("asked for a scan", source)
        transaction.on_commit(lambda: scan_if_due.delay(source.pk), robust=True)


def note_trouble(source: Source, trouble: str) -> None:
    """One mail when a trouble starts, however long it lasts. "" means that all is well."""
    with trail.transaction():
        source.refresh_from_db()
        if source.trouble == trouble:
            return
        source.trouble = trouble
        trail.save(source, "in trouble" if trouble else "recovered")
        if trouble:
            roles = MANAGERS if trouble == Trouble.SILENT else ADMINISTRATORS
            people = User.objects.responsible_for(source.room.site_id, roles)
            queue_mail(
                people.values_list("email", flat=True),
                f"[cadewatch] {source}: {source.get_trouble_display().lower()}",
                f"The source {source}, in {source.room}, needs attention.\n\n{ADVICE[Trouble(trouble)]}\n\n"
                f"{absolute_url(source.get_absolute_url())}\n",
            )


def _checked_folder(source: Source) -> Place:
    def overlaps(other: object) -> bool:
        other = other.resolve() if isinstance(other, Path) else other
        return folders.lies_in(folder, other) or folders.lies_in(other, folder)

    folder = folders.allowed_folder(source.folder)
    folders.try_opening(folder)
    ours = (store.files_folder(), settings.FILE_UPLOAD_TEMP_DIR, settings.KEYS_DIR)
    if any(map(overlaps, ours)):
        raise folders.refusal("That would take in cadewatch's own files. Choose the recorder's folder.")
    if any(map(overlaps, Source.objects.filter(retired=False).exclude(pk=source.pk).values_list("folder", flat=True))):
        raise folders.refusal("Another source reads the same files. Give each room a folder of its own.")
    return folder
