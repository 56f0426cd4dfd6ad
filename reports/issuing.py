"""From the records to a sealed report."""

import secrets
from datetime import UTC

from django.conf import settings
from django.core.exceptions import ValidationError

from audit import trail
from audit.context import current_actor
from audit.models import Entry
from reports import store
from reports.flags import counted_as
from reports.models import CountedProcedure, Report
from reports.snapshot import InstrumentNote, Side, Snapshot
from surveillance.accounts.models import User
from surveillance.drift.versions import Selection, VersionComparison, compare_versions
from surveillance.registry.models import Site
from surveillance.stats import wording

# No character that is taken for another when it is read aloud or copied by hand.
_NUMBER_CHARACTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"


def issue_report(selection: Selection) -> Report:
    """Compare the two versions as the records stand now, and keep the result as a sealed PDF."""
    from reports.keys import load_seal
    from reports.pdf.comparison import render
    from reports.pdf.document import Imprint
    from reports.sealing import SealError, seal_pdf

    seal = load_seal(settings.KEYS_DIR)
    # One transaction, so that the trail's head in the report is the state that its counts came from.
    with trail.transaction():
        comparison = compare_versions(selection)
        snapshot = _freeze(comparison)
        report = _describe(comparison, snapshot, seal.certificate_pem)
        sites = {procedure.site_id for arm in comparison.arms for procedure in arm.counts.procedures}
        names = tuple(Site.objects.filter(pk__in=sites).values_list("name", flat=True))
        imprint = Imprint(report.number, report.issued_at, report.issued_by, names, period_of(report), seal.fingerprint)
        try:
            store.keep(report, seal_pdf(render(snapshot, imprint), bytes(report.snapshot), seal))
        except SealError as error:
            raise ValidationError(str(error)) from error
        trail.save(report, "issued")
        CountedProcedure.objects.bulk_create(
            CountedProcedure(report=report, procedure_id=one.procedure_id, version=arm.version, counts=counted_as(one))
            for arm in comparison.arms
            for one in arm.counts.procedures
        )
    return report


def period_of(report: Report) -> str:
    """In months, because a day can identify a patient."""
    ends = (report.first_procedure_at, report.last_procedure_at)
    return " to ".join(dict.fromkeys(f"{end.astimezone(UTC):%B %Y}" for end in ends if end))


def _freeze(comparison: VersionComparison) -> Snapshot:
    first, second = (
        Side(a.group, a.version.product.vendor.name, a.version.udi_di, a.counts.on_time_known, a.counts.excluded)
        for a in comparison.arms
    )
    used = comparison.selection.instrument
    return Snapshot(
        sides=(first, second),
        result=comparison.result,
        span=str(comparison.selection.span.label),
        instrument=InstrumentNote(used.key, used.name, used.settings, used.imported) if used else None,
        audit_head=Entry.objects.values_list("hash", flat=True)[0],
        synthetic=settings.SYNTHETIC,
    )


def _describe(comparison: VersionComparison, snapshot: Snapshot, certificate_pem: bytes) -> Report:
    selection, actor = comparison.selection, current_actor()
    starts = [procedure.started_at for arm in comparison.arms for procedure in arm.counts.procedures]
    return Report(
        number="-".join("".join(secrets.choice(_NUMBER_CHARACTERS) for _ in range(5)) for _ in range(2)),
        reference=selection.reference,
        compared=selection.compared,
        span=selection.span.value,
        site=selection.site,
        instrument=selection.instrument,
        first_procedure_at=min(starts, default=None),
        last_procedure_at=max(starts, default=None),
        verdict=comparison.result.verdict.value,
        summary=wording.sentence(comparison.result),
        snapshot=snapshot.to_bytes(),
        certificate=certificate_pem.decode(),
        issued_by=User.objects.get(pk=actor.user_id).name if actor.user_id else actor.name,
    )
