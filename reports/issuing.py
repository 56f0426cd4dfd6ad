"""From a draft to a sealed report: signing it, sealing it, and handing it to its vendor."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils import timezone

from audit import signatures, trail
from audit.models import Signature
from reports import flags, notices, store
from reports.content import Content, Imprint, Signed
from reports.delivery import deliver
from reports.drafting import freeze
from reports.keys import SealError
from reports.models import CountedProcedure, Draft, DraftState, Frozen, Kind, Report
from reports.orders import Order
from reports.seals import current_seal
from surveillance.access.rules import Role
from surveillance.accounts.models import User
from surveillance.drift.versions import Selection
from surveillance.outbox.mail import absolute_url
from surveillance.outbox.webhooks import announce

MEANINGS = ("I have reviewed this report and approve it for issue.", "I have checked this report as its second signer.")
DRAFT_MARK, UNSIGNED_MARK = "DRAFT", "NOT SIGNED"


def signatures_on(draft_id: int | None) -> QuerySet[Signature]:
    return signatures.signatures_of(Draft, [draft_id] if draft_id else [])


def preview(draft: Draft) -> bytes:
    """The pages as they will be issued, watermarked and with no seal."""
    imprint = Imprint(draft.number, draft.drafted_at, draft.drafted_by, "", watermark=DRAFT_MARK)
    return _render(draft, imprint)


def sign_draft(draft: Draft, signer: signatures.Signer, sha256: str) -> Report | None:
    """Sign the snapshot with this hash, which is the one that the signer was shown.

    Gives the report once the last signer has signed. If sealing then fails, the signatures stand, the draft says why,
    and the sweep tries again.
    """
    user = cast(User, signer.user)
    if user.role != Role.OFFICER:
        raise ValidationError("Only a quality officer signs a report.")
    if draft.state == DraftState.UNSIGNED and (changed := flags.changes_since_drafted(draft)):
        raise ValidationError(
            f"The records of {len(changed):,} of its procedures have changed since it was drafted. Draft it again."
        )
    with trail.transaction():
        draft.refresh_from_db()
        earlier = list(signatures_on(draft.pk))
        if draft.state != DraftState.UNSIGNED:
            raise ValidationError(f"This draft cannot be signed: it is {draft.get_state_display().lower()}.")
        if sha256 != draft.sha256 or not draft.is_intact:
            raise ValidationError("This is not the snapshot that you were shown. Read the draft again.")
        if any(one.signer_id == user.pk for one in earlier):
            raise ValidationError("You have signed it. The second signer is another officer.")
        refuse_double(draft)
        signatures.sign(signer, draft, MEANINGS[len(earlier)], bytes(draft.snapshot))
        if len(earlier) + 1 < draft.signers:
            notices.draft_waits(draft, "second", but=user)
            return None
        draft.state = DraftState.SIGNED
        trail.save(draft, "approved")
    return seal_draft(draft)


def refuse_double(draft: Draft) -> None:
    """One report stands for a period or an upgrade, and one correction for a report."""
    same = Q(supersedes=draft.supersedes_id) if draft.supersedes_id else Q(pk=0)
    if draft.kind in (Kind.PERIODIC, Kind.UPGRADE):
        about = ("kind", "product", "site", "span", "first_month", "last_month", "upgrade", "vendor")
        same |= Q(**{name: getattr(draft, name) for name in about}, report__superseded_by=None)
    others = Draft.objects.filter(same, state__in=(DraftState.SIGNED, DraftState.ISSUED))
    if draft.supersedes_id:
        others = others.exclude(report=draft.supersedes_id)
    if number := others.values_list("number", flat=True).first():
        raise ValidationError(f"Report {number} has been signed for the same subject. Correct that one instead.")


def seal_draft(draft: Draft) -> Report | None:
    """Issue a signed draft. This may run twice at once, or die anywhere."""
    signed = list(signatures_on(draft.pk))
    try:
        if len(signed) < draft.signers or {one.content_sha256 for one in signed} != {
            signatures.digest(bytes(draft.snapshot))
        }:
            raise SealError("Its snapshot is not the one that was signed.")
        report, pdf = _sealed(draft, " and ".join(one.name for one in signed))
        with trail.transaction():
            draft.refresh_from_db(fields=["state"])
            if draft.state != DraftState.SIGNED:
                return Report.objects.filter(draft=draft).first()
            report.draft = draft
            _record(report, draft, pdf)
            draft.state, draft.problem = DraftState.ISSUED, ""
            trail.save(draft, "sealed")
    except (SealError, OSError) as error:
        draft.problem = str(error) if isinstance(error, SealError) else "The PDF could not be stored."
        if Draft.objects.filter(pk=draft.pk, state=DraftState.SIGNED).update(problem=draft.problem):
            notices.seal_failed(draft)
        return None
    return report


def issue_report(selection: Selection) -> Report:
    """Seal a comparison that nobody signs. Its pages say so, and no vendor gets it."""
    order = Order(Kind.COMPARISON, reference=selection.reference, compared=selection.compared, span=selection.span)
    draft = freeze(replace(order, site=selection.site, instrument=selection.instrument, internal=True))
    try:
        report, pdf = _sealed(draft, draft.drafted_by)
    except SealError as error:
        raise ValidationError(str(error)) from error
    with trail.transaction():
        _record(report, draft, pdf)
    return report


def check_signatures() -> Iterator[str]:
    for report in Report.objects.exclude(draft=None).select_related("draft").defer("draft__snapshot").iterator(20):
        bound = [one.content_sha256 for one in signatures_on(report.draft_id)]
        if report.draft and bound != [signatures.digest(bytes(report.snapshot))] * report.draft.signers:
            yield f"Report {report.number} does not have its signatures, or they are of another snapshot."


def _render(draft: Draft, imprint: Imprint) -> bytes:
    from reports.pdf.document import render

    snapshot = json.loads(bytes(draft.snapshot))
    signed = [Signed(one.name, one.signed_at, one.meaning) for one in signatures_on(draft.pk)]
    imprint = replace(imprint, signatures=signed, snapshot_sha256=draft.sha256, audit_head=snapshot["audit_head"])
    return render(Content.from_json(snapshot["content"]), imprint)


def _sealed(draft: Draft, issued_by: str) -> tuple[Report, bytes]:
    """The slow part, which may wait for a timestamp service, so it holds no lock."""
    from reports.sealing import seal_pdf

    seal = current_seal()
    report = Report(
        **{field.attname: getattr(draft, field.attname) for field in Frozen._meta.fields},
        supersedes_id=draft.supersedes_id,
        certificate=seal.certificate_pem.decode(),
        issued_at=timezone.now(),
        issued_by=issued_by,
    )
    mark = "" if draft.pk else UNSIGNED_MARK
    pages = _render(draft, Imprint(report.number, report.issued_at, issued_by, seal.fingerprint, watermark=mark))
    return report, seal_pdf(pages, bytes(draft.snapshot), seal, settings.TIMESTAMP_URL)


def _record(report: Report, draft: Draft, pdf: bytes) -> None:
    store.keep(report, pdf)
    trail.save(report, "issued")
    CountedProcedure.objects.bulk_create(
        CountedProcedure(report=report, procedure_id=pk, version_id=version, counts=counts)
        for pk, version, counts in json.loads(bytes(draft.counted))
    )
    # From here on, a change of the records raises the flag itself.
    flags.raise_flag(report, flags.changes(report))
    if report.supersedes:
        trail.record("superseded", report.supersedes, after={"by": report.number}, reason=report.correction)
    if report.vendor:
        deliver(report, pdf)
    event = {"number": report.number, "kind": report.kind, "verdict": report.verdict}
    event["url"] = absolute_url(report.get_absolute_url())
    announce("report.issued", event, key=f"report {report.number}", site=report.site.pk if report.site else None)
