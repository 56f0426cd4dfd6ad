"""Puts a backup into an empty installation. One that was interrupted can simply be run again."""

import json
import shutil
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.core.management import call_command
from django.db import transaction

from audit import trail, verification
from audit.buckets import S3Path
from cadewatch.backup import FORMAT, MANIFEST, BackupError, places, tables
from cadewatch.serving import claim_home

# Every home makes one as it starts, so it is no sign of another installation.
SECRET_KEY = "keys/secret.key"


def restore(backup: Path) -> list[str]:
    """Gives what `audit verify` finds wrong afterwards."""
    try:
        with claim_home(), ZipFile(backup) as archive:
            manifest = _read_manifest(archive, backup)
            _refuse_another_installation(archive, manifest["files"])
            tables.migrate_to(manifest["migrations"])
            for name in manifest["files"]:
                _put(archive, name)
            _load_tables(archive, manifest)
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise BackupError(f"{backup}: is damaged, or is no cadewatch backup ({error})") from error
    call_command("migrate", interactive=False, verbosity=0)
    problems = list(verification.problems())
    trail.record("restored a backup", after={"made_at": manifest["made_at"], "problems": len(problems)})
    return problems


def _read_manifest(archive: ZipFile, backup: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
    if manifest["format"] != FORMAT:
        raise BackupError(f"{backup}: is from a later cadewatch")
    manifest["migrations"] = list(map(tuple, manifest["migrations"]))
    tables.refuse_unknown(manifest["migrations"], str(backup))
    for name in manifest["files"]:
        if {"", ".."} & set(name.split("/")):
            raise ValueError("it names a file outside the home")
        archive.getinfo(name)
    return manifest


def _refuse_another_installation(archive: ZipFile, names: list[str]) -> None:
    """Keys and checkpoints that the backup holds too are its own: only the database is being replaced."""
    if tables.holds_records():
        raise BackupError("this installation holds records already: restore into a new home, with an empty database")
    known = set(names)
    for name, content in places.small_files().items():
        if name != SECRET_KEY and (name not in known or archive.read(name) != content):
            raise BackupError(
                f"{places.place_of(name)} belongs to another installation, or to a later time: "
                "restore into a new home or an empty bucket"
            )


def _put(archive: ZipFile, name: str) -> None:
    """Reading a member to its end checks its CRC."""
    place = places.place_of(name)
    with archive.open(name) as member:
        if isinstance(place, S3Path):
            place.upload(member)
            return
        place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # What is there may be the only other copy, so it stays until this one has proved whole.
        draft = place.with_name(f".{place.name}.draft")
        try:
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                shutil.copyfileobj(member, file, 1 << 23)
            draft.replace(place)
        finally:
            draft.unlink(missing_ok=True)


@transaction.atomic
def _load_tables(archive: ZipFile, manifest: dict[str, Any]) -> None:
    """Foreign keys are checked at the commit, so the order does not matter."""
    for model in tables.models_after(manifest["migrations"]):
        table = model._meta.db_table
        facts = manifest["tables"][table]
        tables.empty(model)
        with archive.open(f"tables/{table}.jsonl") as file:
            tables.load_rows(model, facts["columns"], file, facts["last_id"])
        if model._base_manager.count() != facts["rows"]:
            raise ValueError(f"{table} should have {facts['rows']} rows")
