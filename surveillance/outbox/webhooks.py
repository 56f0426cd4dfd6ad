"""Telling other systems of events, and managing who is told."""

import json
from collections.abc import Iterable, Mapping
from typing import Any
from uuid import uuid4

from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from audit import trail
from surveillance.outbox.addresses import check_address
from surveillance.outbox.models import Call, Webhook, new_salt
from surveillance.outbox.tasks import send_waiting_calls


def announce(event: str, data: Mapping[str, Any], *, key: str, site: int | None = None) -> None:
    """Queue an event for the webhooks of `site` and of every site. One `key` reaches a webhook once.

    `data` leaves this installation: it holds nothing about a single procedure or a person, and no free text.
    """
    _queue(Webhook.objects.filter(Q(site=None) | Q(site=site)), event, data, key)


def save_webhook(webhook: Webhook, **values: Any) -> Webhook:
    """Show a new one's `secret` now: no page or answer gives it again."""
    with trail.transaction():
        if webhook.pk:
            webhook.refresh_from_db()
        # One whose address is no longer allowed can still be paused.
        if values.get("url", webhook.url) != webhook.url:
            check_address(values["url"])
        for name, value in values.items():
            setattr(webhook, name, value)
        webhook.full_clean()
        trail.save(webhook)
        _retry_now(webhook)
    return webhook


def replace_secret(webhook: Webhook) -> Webhook:
    with trail.transaction():
        webhook.refresh_from_db()
        webhook.salt = new_salt()
        trail.save(webhook, "secret replaced")
    return webhook


def remove_webhook(webhook: Webhook) -> None:
    """What still waits for it is dropped. The trail keeps what was sent."""
    trail.delete(webhook, "removed")


def send_test(webhook: Webhook) -> None:
    """Also tries again whatever has failed, since a test usually follows a repair."""
    with trail.transaction():
        trail.record("tested", webhook)
        _retry_now(webhook)
        _queue([webhook], "webhook.test", {"webhook": webhook.pk}, uuid4().hex)


def _queue(webhooks: Iterable[Webhook], event: str, data: Mapping[str, Any], key: str) -> None:
    body = json.dumps({"type": event, "timestamp": timezone.now(), "data": data}, cls=DjangoJSONEncoder)
    if calls := [Call(webhook=webhook, key=key, event=event, body=body) for webhook in webhooks]:
        Call.objects.bulk_create(calls, ignore_conflicts=True)
        _wake_a_worker()


def _retry_now(webhook: Webhook) -> None:
    webhook.calls.filter(sent_at=None).exclude(last_error="").update(next_attempt_at=timezone.now())
    _wake_a_worker()


def _wake_a_worker() -> None:
    # Only a hint: if the broker is down, the scheduled sweep finds the call.
    transaction.on_commit(lambda: send_waiting_calls.delay(), robust=True)
