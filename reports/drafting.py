"""Freezing the records into a draft."""

import hashlib
import json
from typing import Any

from django.core.exceptions import ValidationError

from audit import trail
from audit.context import current_actor
from audit.hashing import NO_HASH
from audit.models import Entry
from reports.content import new_number
from reports.flags import counted_as
from reports.models import Draft, DraftState, Kind
from reports.orders import Order, same_subject
from surveillance.accounts.models import User

__all__ = ["Order", "actor_name", "discard_draft", "draft_again", "draft_report", "freeze"]


def draft_report(order: Order) -> Draft:
    draft = freeze(order)
    trail.save(draft, "drafted")
    return draft


def draft_again(old: Draft, **choices: Any) -> Draft:
    """Discard a draft for one of the same subject, on the records as they stand now."""
    kept = {name: getattr(old, name) for name in ("conclusion", "paper", "signers", "supersedes", "correction")}
    draft = freeze(same_subject(old, **kept | choices))
    with trail.transaction():
        discard_draft(old, f"Replaced by draft {draft.number}")
        trail.save(draft, "drafted")
    return draft


def discard_draft(draft: Draft, reason: str) -> None:
    with trail.transaction():
        draft.refresh_from_db()
        if draft.state not in (DraftState.UNSIGNED, DraftState.SIGNED):
            raise ValidationError(f"This draft is {draft.get_state_display().lower()} already.")
        draft.state = DraftState.DISCARDED
        trail.save(draft, "discarded", reason=reason)


def freeze(order: Order) -> Draft:
    """An unsaved draft. This takes seconds, so it holds no lock: signing checks that the counts still stand."""
    from reports.writing import outline, page_one, subjects

    order.check()
    head = Entry.objects.values_list("hash", flat=True).first() or NO_HASH
    evidence = subjects.gather(order)
    for field in ("conclusion", "correction"):
        evidence.screen.refuse(field, getattr(order, field))
    order, snapshot = evidence.order, outline.snapshot_of(evidence, head).to_bytes()
    lead, starts = page_one.leading(evidence), [one.started_at for one in evidence.procedures]
    since, until = evidence.bounds if order.kind == Kind.PERIODIC and evidence.bounds else (None, None)
    as_ordered = ("kind", "product", "reference", "compared", "upgrade", "alert", "span", "site")
    as_chosen = ("paper", "signers", "conclusion", "supersedes", "correction")
    return Draft(
        **{name: getattr(order, name) for name in (*as_ordered, *as_chosen)},
        number=new_number(),
        instrument=evidence.instrument,
        first_month=min(evidence.months, default=None),
        last_month=max(evidence.months, default=None),
        since=since,
        until=until,
        first_procedure_at=min(starts, default=None),
        last_procedure_at=max(starts, default=None),
        vendor=evidence.vendor,
        verdict=lead.verdict.value if lead else "",
        summary=page_one.finding(evidence).sentence,
        snapshot=snapshot,
        sha256=hashlib.sha256(snapshot).hexdigest(),
        counted=json.dumps(
            [[one.procedure_id, one.version_id, counted_as(one)] for one in evidence.procedures]
        ).encode(),
        drafted_by=actor_name(),
    )


def actor_name() -> str:
    """Without the e-mail address that the trail adds, since this is printed."""
    actor = current_actor()
    return User.objects.get(pk=actor.user_id).name if actor.user_id else actor.name
