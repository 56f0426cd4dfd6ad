"""Makes a backup of a running installation, as it stood at one moment."""

import json
import os
import shutil
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from django.conf import settings
from django.utils import timezone

from audit import trail
from cadewatch.backup import FORMAT, MANIFEST, BackupError, places, tables
from surveillance.intake.store import files_folder

CATCH_UPS = 3


@dataclass(frozen=True)
class Contents:
    rows: int
    files: int


def back_up(target: Path) -> Contents:
    """`target` appears whole or not at all, and replaces only an earlier backup."""
    _refuse_target(target)
    migrations = tables.applied_migrations()
    if not migrations:
        raise BackupError("the database is empty: set CADEWATCH_HOME and DATABASE_URL as the server has them")
    tables.refuse_unknown(migrations, "the database")
    with tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.touch(mode=0o600)
        trail.record("began a backup")
        with draft.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                contents = _fill(archive, migrations)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    return contents


def _refuse_target(target: Path) -> None:
    if not target.parent.is_dir():
        raise BackupError(f"{target}: its folder does not exist")
    ours = (settings.MEDIA_ROOT, settings.KEYS_DIR, settings.CHECKPOINTS_DIR)
    if any(target.resolve().is_relative_to(str(folder)) for folder in ours):
        raise BackupError(f"{target}: lies among the files that are backed up")
    if target.exists() and not (target.is_file() and target.stat().st_size == 0):
        with suppress(BadZipFile, KeyError), ZipFile(target) as earlier:
            earlier.getinfo(MANIFEST)
            return
        raise BackupError(f"{target}: exists, and is no backup")


def _fill(archive: ZipFile, migrations: list[tables.Migration]) -> Contents:
    copied: set[str] = set()
    present = places.names_in(files_folder())
    with ExitStack() as stack:
        # A file is stored before its row commits, and removed after. So while no row can commit, every file that the
        # rows need is there. Writers wait only for the listing: what is new is copied once they can go on.
        for catch_ups_left in reversed(range(CATCH_UPS)):
            _copy_files(archive, present, copied)
            # Kept checkpoints never change, and there is one for each hour: they need not be read under the lock.
            small = {name: data for name, data in places.small_files().items() if name.startswith("checkpoints/kept-")}
            with trail.transaction():
                present = places.names_in(files_folder())
                if present <= copied or not catch_ups_left:
                    _copy_files(archive, present, copied)
                    small |= places.small_files(but=small)
                    stack.enter_context(tables.snapshot())
                    break
        for name, content in small.items():
            archive.writestr(name, content)
        described = {}
        for model in tables.models_after(migrations):
            with archive.open(f"tables/{model._meta.db_table}.jsonl", "w", force_zip64=True) as file:
                rows = tables.write_rows(model, file)
            facts = {"columns": tables.columns(model), "rows": rows, "last_id": tables.last_id(model)}
            described[model._meta.db_table] = facts
    manifest = {
        "format": FORMAT,
        "made_at": timezone.now().isoformat(),
        "migrations": migrations,
        "tables": described,
        # One that was erased while the backup ran is in the archive, and is not restored.
        "files": [*small, *(f"files/{name}" for name in sorted(present & copied))],
    }
    archive.writestr(MANIFEST, json.dumps(manifest))
    return Contents(sum(facts["rows"] for facts in described.values()), len(present & copied))  # type: ignore[misc]


def _copy_files(archive: ZipFile, names: set[str], copied: set[str]) -> None:
    """Uncompressed, as video, pictures and PDFs are compressed already."""
    for name in sorted(names - copied):
        with suppress(FileNotFoundError), (files_folder() / name).open("rb") as stored:
            with archive.open(ZipInfo(f"files/{name}"), "w", force_zip64=True) as member:
                shutil.copyfileobj(stored, member, 1 << 23)
            copied.add(name)
