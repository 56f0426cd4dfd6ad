"""A record's values as the trail keeps them.

A model may list field names in `audit_omit` (working state, such as progress: left out) and in `audit_mask`
(secrets and patient data, such as paths: the trail shows that they changed, and never to what).
"""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

from django.db.models import Model
from django.db.models.fields.files import FieldFile
from django.utils.crypto import salted_hmac


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat() if value.tzinfo else value.isoformat()
    if isinstance(value, bytes | memoryview):
        return "sha256:" + hashlib.sha256(value).hexdigest()
    if isinstance(value, FieldFile):
        return value.name or ""
    return str(value)


def encode(values: object) -> str:
    return "" if values is None else json.dumps(values, default=_plain, ensure_ascii=False)


def decode(text: str) -> dict[str, Any]:
    """An entry that was tampered with must still be shown and checked."""
    try:
        return dict(json.loads(text or "{}"))
    except (ValueError, TypeError):
        return {"unreadable": text}


def snapshot(record: Model) -> dict[str, Any]:
    return decode(encoded_snapshot(record))


def encoded_snapshot(record: Model) -> str:
    omitted, masked = getattr(record, "audit_omit", ()), getattr(record, "audit_mask", ())
    values: dict[str, Any] = {}
    for field in record._meta.concrete_fields:
        if not field.primary_key and field.name not in omitted:
            values[field.name] = field.value_from_object(record)
    for relation in record._meta.many_to_many:
        if relation.name not in omitted:
            values[relation.name] = sorted(other.pk for other in getattr(record, relation.name).all())
    for name in masked:
        if values[name]:
            values[name] = f"(hidden {salted_hmac('audit', encode(values[name]), algorithm='sha256').hexdigest()[:8]})"
    return encode(values)


def stored_snapshot(record: Model) -> dict[str, Any] | None:
    """The snapshot of what the database holds, which may be rounded or respelt from what was saved."""
    stored = () if record.pk is None else type(record)._base_manager.filter(pk=record.pk).order_by()
    return next(map(snapshot, stored), None)
