"""Whether an export is what its sealed manifest lists, its reports verify and its trail links up. Needs no Django."""

import csv
import io
import json
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from cryptography.x509 import Certificate, load_pem_x509_certificates

from audit.hashing import HASHED_FIELDS, entry_hash, sha256_of
from reports.inspection import CERTIFICATES, MANIFEST
from reports.recomputing import Recomputed
from reports.seal_check import Check, check_seal
from reports.verification import MAX_BYTES, Verification, verify_report
from surveillance.tables.writing import FORMULA

MOST_NAMED = 5
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError)


def verify_export(file: IO[bytes], trusted: Sequence[Certificate]) -> Verification:
    try:
        with ZipFile(file) as archive:
            return _verify(archive, trusted)
    except _DAMAGE:
        return Verification((Check("whole", False, "the ZIP file is damaged"),))


def _verify(archive: ZipFile, trusted: Sequence[Certificate]) -> Verification:
    if MANIFEST not in archive.namelist():
        return Verification((Check("whole", False, f"it has no {MANIFEST}"),))
    with archive.open(MANIFEST) as file:
        seal = check_seal(file.read(MAX_BYTES), trusted)
    checks = tuple(Check(check.name, check.passed, f"its manifest: {check.detail}") for check in seal.checks)
    if not seal.passed:
        return Verification(checks)
    manifest = json.loads(seal.snapshot or "{}")
    if manifest.get("kind") != "export":
        return Verification((*checks, Check("files", False, f"{MANIFEST} is no export's manifest")))
    files = _check("files", _wrong_files(archive, manifest["files"]), f"all {len(manifest['files'])} are as listed")
    if not files.passed:
        return Verification((*checks, files))
    names = [name for name in manifest["files"] if name.endswith(".pdf")]
    reports = _check("reports", _wrong_reports(archive, names), f"{len(names)} of {len(names)} verify")
    entries = f"its {manifest['trail']['entries']:,} entries hash as stated, and each links to the one before"
    trail = _check("trail", _broken_trail(archive, manifest), entries)
    summary = f"An export from {manifest['first_day']} to {manifest['last_day']}."
    return Verification((*checks, files, reports, trail), Recomputed(summary, ()))


def _check(name: str, problems: Iterator[str], otherwise: str) -> Check:
    found = list(problems)
    more = [f"and {len(found) - MOST_NAMED} more"] if found[MOST_NAMED:] else []
    return Check(name, not found, "; ".join(found[:MOST_NAMED] + more) or otherwise)


def _wrong_files(archive: ZipFile, listed: Mapping[str, Any]) -> Iterator[str]:
    present = Counter(member.filename for member in archive.infolist() if not member.is_dir())
    yield from (f"{name!r} was added" for name in present - Counter([*listed, MANIFEST]))
    for name, stated in listed.items():
        if name not in present:
            yield f"{name} is missing"
        elif archive.getinfo(name).file_size != stated["size"] or _sha256(archive, name) != stated["sha256"]:
            yield f"{name} was changed"


def _sha256(archive: ZipFile, name: str) -> str:
    with archive.open(name) as file:
        return sha256_of(file)


def _wrong_reports(archive: ZipFile, names: Sequence[str]) -> Iterator[str]:
    """The manifest vouches for the issuer's earlier seals."""
    trusted = load_pem_x509_certificates(archive.read(CERTIFICATES))
    for name in names:
        failed = [check for check in verify_report(archive.read(name), trusted).checks if not check.passed]
        if failed:
            yield f"{name}: {failed[0].detail}"


def _broken_trail(archive: ZipFile, manifest: Mapping[str, Any]) -> Iterator[str]:
    csv.field_size_limit(MAX_BYTES)
    previous = manifest["trail"]["follows"]
    for name in sorted(name for name in manifest["files"] if name.startswith("trail/")):
        with io.TextIOWrapper(archive.open(name), "utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                values = [_as_hashed(field, row[field]) for field in HASHED_FIELDS]
                if row["previous_hash"] != previous or entry_hash(values) != row["hash"]:
                    yield f"it breaks at entry {row['sequence']}"
                    return
                previous = row["hash"]
    if previous != manifest["trail"]["last_hash"]:
        yield "it does not end where the manifest says"


def _as_hashed(field: str, cell: str) -> Any:
    """Undoes what the table writer did for spreadsheets."""
    if field in ("sequence", "actor_id", "site_id"):
        return int(cell) if cell else None
    if field == "is_change":
        return cell == "yes"
    return cell.removeprefix("'") if FORMULA.match(cell) else cell
