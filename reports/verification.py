"""Whether a report is whole, sealed by a trusted key, and right about its own counts. Needs no Django."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib import import_module
from typing import Any

from cryptography.x509 import Certificate

from reports import snapshot
from reports.recomputing import FORMAT, Recomputed, SnapshotError
from reports.seal_check import Check, check_seal

MAX_BYTES = 50_000_000
NOT_CHECKED = "Not checked: the counts against the video or cases, and the printed pages against the embedded snapshot."
# By name, so that no report pays for the libraries of another kind.
_RECOMPUTED_BY = dict.fromkeys(snapshot.KINDS, "reports.snapshot") | {"study": "reports.studies.recomputing"}


@dataclass(frozen=True)
class Verification:
    checks: tuple[Check, ...]
    recomputed: Recomputed | None = None

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def summary(self) -> str | None:
        return self.recomputed.summary if self.recomputed else None

    @property
    def not_recomputed(self) -> list[str]:
        return list(self.recomputed.not_recomputed) if self.recomputed else []

    @property
    def is_report(self) -> bool:
        return self.checks[-1].name == "statistics"

    def as_json(self) -> dict[str, Any]:
        return {
            "verified": self.passed,
            "checks": [asdict(check) for check in self.checks],
            "summary": self.summary,
            "not_recomputed": self.not_recomputed,
            "not_checked": NOT_CHECKED,
        }


def verify_report(pdf: bytes, trusted: Sequence[Certificate]) -> Verification:
    seal = check_seal(pdf, trusted)
    if not seal.passed:
        return Verification((*seal.checks, Check("statistics", False, "not recomputed, because the seal fails")))
    try:
        result = recompute(seal.snapshot)
    except SnapshotError as error:
        return Verification((*seal.checks, Check("statistics", False, str(error))))
    detail = "; ".join(result.differences) or "recomputed from the embedded counts, and they agree"
    return Verification((*seal.checks, Check("statistics", not result.differences, detail)), result)


def recompute(data: bytes | None) -> Recomputed:
    if data is None:
        raise SnapshotError("it carries no snapshot to recompute them from")
    try:
        document = json.loads(data)
        if document["kind"] == "export":
            raise SnapshotError("it is an export's manifest: verify the ZIP file that it came in")
        if document["format"] != FORMAT or document["kind"] not in _RECOMPUTED_BY:
            found = f"format {document['format']!r} and kind {document['kind']!r}"
            raise SnapshotError(f"its snapshot has {found}: a later cadewatch may read it")
        result: Recomputed = import_module(_RECOMPUTED_BY[document["kind"]]).recompute(document)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise SnapshotError(f"its snapshot is not well formed ({type(error).__name__}: {error})") from error
    return result
